"""Sources of events, behind the contract in source.py."""
