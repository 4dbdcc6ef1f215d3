"""The example data behind `memwell demo`."""
