"""Columns: the form in which values cross between formats without becoming Python objects."""
