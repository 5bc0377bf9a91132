"""The command line: shared options, one thin command per file, and the exit codes."""
