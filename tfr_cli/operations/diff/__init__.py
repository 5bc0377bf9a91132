"""`diff`: comparing two datasets by content."""
