"""Owning a store for years: forgetting, retention, backup and verification."""
