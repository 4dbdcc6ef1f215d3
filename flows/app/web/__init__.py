"""The web page, its JSON API and metrics."""
