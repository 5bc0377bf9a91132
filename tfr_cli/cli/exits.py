"""The exit codes."""

from tfr_cli.errors import StorageError, TfrError, UsageError

CLEAN = 0
BAD_DATA = 1
USAGE = 2
DROPPED = 3
NO_VERDICT = 4
INTERRUPTED = 130


def for_error(error: TfrError) -> int:
    if isinstance(error, UsageError):
        return USAGE
    return NO_VERDICT if isinstance(error, StorageError) else BAD_DATA
