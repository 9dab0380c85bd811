"""Document-level machine translation: prepare, train, translate and score."""
