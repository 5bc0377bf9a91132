"""Buckets and web servers, through fsspec."""
