"""Fused operators: each Triton kernel stands beside its plain torch twin."""
