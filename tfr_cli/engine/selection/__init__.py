"""Choosing, ordering and dealing out records, whatever their format."""
