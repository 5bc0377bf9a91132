"""Finding inputs, opening streams, compression, atomic outputs and shard names."""
