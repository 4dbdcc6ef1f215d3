"""Keeps secrets out of the store."""
