"""Metrics for translated documents. Nothing here imports torch."""
