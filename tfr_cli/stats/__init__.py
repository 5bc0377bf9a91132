"""Gathering a dataset's statistics, and reading figures from them."""
