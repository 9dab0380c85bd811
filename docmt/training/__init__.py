"""Fine-tuning under DeepSpeed: objectives, batches, the engine and the run folder."""
