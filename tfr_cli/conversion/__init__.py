"""What happens to records between reading and writing."""
