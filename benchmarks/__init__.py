"""Measurements of speed and quality. Run them as `python -m benchmarks.NAME`."""
