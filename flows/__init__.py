"""Prefect flows, thin over the plain functions in the pipeline."""
