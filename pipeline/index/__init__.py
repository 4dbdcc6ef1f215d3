"""Disposable search indexes that follow the log."""
