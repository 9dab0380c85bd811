"""The one Transformer, and transformers checkpoints read into it and written from it."""
