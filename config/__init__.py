"""Data that ships with memwell: extraction rules and example files."""
