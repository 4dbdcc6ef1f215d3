"""Conversation logs and exports."""
