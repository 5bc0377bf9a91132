"""Avro schemas, which are the type model of every table."""
