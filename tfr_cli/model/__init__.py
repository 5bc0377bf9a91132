"""Row values, their types, and what it takes for a value to fit a type."""
