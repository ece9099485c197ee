"""Read a trace from the checkpoints of a thread that has already run."""
