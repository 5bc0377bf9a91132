"""Loops over TFRecord frames and other packed records."""
