"""Avro's header and blocks: reading them, and finding them again after damage."""
