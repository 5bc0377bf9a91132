"""`tfr view`: a server on this machine, and the page that shows its records."""
