"""The language of `--where` and of the checks in a contract."""
