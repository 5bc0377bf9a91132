"""Takes one feature out of sound Examples, without decoding the others."""

from __future__ import annotations

from typing import Any

from tfr_cli.contracts.contract import FeatureKey
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.native.example.projection import project_examples
from tfr_cli.native.example.views import decode_examples
from tfr_cli.storage.base import Buffer


def frames_with(examples: FrameBatch, key: FeatureKey) -> bytes:
    """The same records with no other name."""
    return project_examples(examples.data, 0, False, {key.name: key.name}, False)[0]


def values_in(examples: FrameBatch, key: FeatureKey) -> list[list[Any]]:
    return decoded_values(frames_with(examples, key), key)


def decoded_values(frames: Buffer, key: FeatureKey) -> list[list[Any]]:
    """Each record's values. Those of a feature list's steps come end to end."""
    records = decode_examples(frames, 0, True, None)[0]
    if not key.is_list:
        return [record["context"].get(key.name) or [] for record in records]
    lists = (record["feature_lists"].get(key.name, ()) for record in records)
    return [[value for step in steps for value in step or ()] for steps in lists]
