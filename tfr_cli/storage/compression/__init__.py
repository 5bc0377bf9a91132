"""Recognising, reading and writing compressed streams."""
