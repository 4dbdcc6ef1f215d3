"""The memory flywheel: verbatim rounds in plain files."""
