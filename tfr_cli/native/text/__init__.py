"""CSV and JSON lines, to and from columns. None from any function means "use the rows"."""
