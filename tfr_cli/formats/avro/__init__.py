"""Avro: its container, its rows and its schema resolution."""
