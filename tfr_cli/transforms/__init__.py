"""Changes to a stream of batches, and accumulators that summarise one."""
