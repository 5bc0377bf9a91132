"""The column options."""
