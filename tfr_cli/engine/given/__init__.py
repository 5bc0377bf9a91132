"""Data that a Python caller hands over, as a dataset."""
