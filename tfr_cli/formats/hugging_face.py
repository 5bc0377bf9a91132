"""The splits and label names of the folders that Hugging Face's `datasets` writes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from tfr_cli.errors import TfrError
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.locate import read_small
from tfr_cli.storage.find.names import HUGGING_FACE_SPLITS, TFDS_INFO
from tfr_cli.storage.paths import base_name, folder_of

_SHARD = r"-\d{5}-of-\d{5}"
USUAL_SPLIT = r"(?:train|test|val|valid|validation|dev|eval)(?:_\w+)?"


def hugging_face_splits(inputs: Sequence[Input], asked: bool = False) -> dict[str, str]:
    """The split of each input that is in one, by the input's path.

    A repository of the Hub has only its files' names to tell by. Unless the user `asked`, those
    count only if they are usual names of splits, or the file is in `data/` and has the metadata.
    """
    on_the_hub = re.compile(rf"(\w+){_SHARD}(-[0-9a-f]{{16}})?\.parquet")
    listed = cache(_listed_splits)
    marked: dict[tuple[str, str], bool] = {}

    def split_of(input: Input) -> str | None:
        folder, name = folder_of(input.path), base_name(input.path)
        if match := on_the_hub.fullmatch(name):
            if asked or re.fullmatch(USUAL_SPLIT, match[1]):
                return match[1]
            if (folder, match[1]) not in marked:
                marked[folder, match[1]] = base_name(folder) == "data" and _has_metadata(input)
            return match[1] if marked[folder, match[1]] else None
        if not name.endswith(".arrow"):
            return None
        # `save_to_disk` gives each split a folder, and the cache ends each name with its split.
        match = re.fullmatch(rf".+?-([^\W\d]\w*)({_SHARD})?\.arrow", name)
        if match and match[1] in listed(folder + TFDS_INFO):
            return match[1]
        own, parent = base_name(folder), folder_of(folder[:-1])
        has_parent = folder and not parent.endswith("://")
        return own if has_parent and own in listed(parent + HUGGING_FACE_SPLITS) else None

    return {input.path: split for input in inputs if (split := split_of(input))}


def _has_metadata(input: Input) -> bool:
    with suppress(TfrError, ImportError):  # Reading tells what is wrong.
        from tfr_cli.formats.parquet.hub_marks import KEY, stored_schema

        return bool(input.size) and KEY in (stored_schema(input).metadata or {})
    return False


def _listed_splits(path: str) -> list[object]:
    import json

    try:
        return list(json.loads(read_small(path) or b"")["splits"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def label_names(inputs: Sequence[Input]) -> dict[str, list[str]]:
    """The names of each label's numbers, where the first Parquet file of every split agrees."""
    splits = hugging_face_splits(inputs, asked=True)
    if not all(i.path in splits and i.path.endswith(".parquet") and i.size for i in inputs):
        return {}
    firsts = {(folder_of(input.path), splits[input.path]): input for input in reversed(inputs)}
    # The numbers are then shown alone, and reading tells what is wrong.
    with suppress(TfrError, ImportError):
        from tfr_cli.formats.parquet.hub_marks import marks_in, stored_schema

        found = [marks_in(stored_schema(input)).labels for input in firsts.values()]
        pairs = found[0].items() if found else ()
        return {key: names for key, names in pairs if all(o.get(key) == names for o in found)}
    return {}
