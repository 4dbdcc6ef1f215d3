"""Sensor files and live feeds."""
