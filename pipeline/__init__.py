"""The core: events, the three memory layers, indexes and recall."""
