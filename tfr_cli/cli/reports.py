"""The files that --junit and --html name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from tfr_cli.storage.base import Input
from tfr_cli.storage.output.transaction import Transaction


@contextmanager
def report_file(
    path: str, inputs: Sequence[Input], force: bool
) -> Iterator[Callable[[bytes], None]]:
    """Gives the function that writes it. A path that will not do is refused before the work."""
    with Transaction(inputs, force) as outputs:
        outputs.claim([path])
        draft = outputs.create(path)

        def write(content: bytes) -> None:
            with suppress(BrokenPipeError):
                draft.write(content)
                outputs.commit([(draft, path)])

        yield write


def write_junit(document: bytes, path: str, inputs: Sequence[Input]) -> None:
    """It is replaced on every run, as test runners do; but it never replaces an input."""
    with report_file(path, inputs, force=True) as write:
        write(document)
