"""The memwell command."""
