"""Claims taken from events, by rule first and by model second."""
