"""`validate`: checking each file, then the dataset as a whole."""
