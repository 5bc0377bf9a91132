"""The Arrow C data interface, by which columns cross to and from other libraries."""
