"""From what the user typed to the list of input files."""
