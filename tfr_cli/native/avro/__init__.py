"""Loops over Avro's binary rows."""
