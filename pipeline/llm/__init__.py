"""The optional language model: one client, a budget, saved answers and grounded facts."""
