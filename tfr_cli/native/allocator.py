"""Tunes the process's allocator, which only the command may do, and not the library."""

from tfr_cli.native import compiled


@compiled
def reuse_freed_buffers() -> None:
    """Have glibc keep buffers of a batch's size when they are freed.

    By default it hands each back to the system, and faulting in the next is a third of the time
    of reading gzip. Each of its heaps keeps its own, so there are a few, and not one for every
    thread. Python cannot ask for this, so the twin leaves things as they are.
    """
