"""The formats that are JSON text."""
