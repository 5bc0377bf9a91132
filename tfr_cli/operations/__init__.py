"""One verb per file. An operation returns results and never prints."""
