"""From a question to ranked hits across the three layers."""
