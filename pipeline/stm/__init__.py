"""Short-term memory: the append-only log that everything else is rebuilt from."""
