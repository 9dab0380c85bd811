"""Metrics, significance, the report and contrastive suites. Nothing here imports torch."""
