"""A TFDS folder may hold the same records in several formats, of which one is read."""

from __future__ import annotations

from tfr_cli.errors import Notices
from tfr_cli.formats.detect import claimed_format
from tfr_cli.storage.base import Input


def in_one_format(inputs: list[Input], asked: str | None, notices: Notices) -> list[Input]:
    """Keeps one copy of each split: that in the `asked` format, or else in the folder's own."""
    unnumbered = str.maketrans("", "", "0123456789")
    if len(set(map(claimed_format, {input.path.translate(unnumbered) for input in inputs}))) < 2:
        return inputs
    from tfr_cli.formats.tfds.folder import tfds_folders

    folders = tfds_folders(inputs)
    splits = {path: (folder, folder.split_of(path)) for path, folder in folders.items()}
    wanted = {
        path
        for path, folder in folders.items()
        if claimed_format(path) == (asked or claimed_format(f".{folder.file_format}"))
    }
    covered = {splits[path] for path in wanted}
    copies = {path for path in splits if splits[path] in covered} - wanted
    if copies and not asked:
        notices.note(
            f"skipped the shards that repeat the records in another format, such as {min(copies)}. "
            "Choose them with --from."
        )
    return [input for input in inputs if input.path not in copies]
