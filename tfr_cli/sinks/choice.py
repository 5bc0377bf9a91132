"""Chooses the sink of a job that writes. Each but the usual one is loaded only if it is chosen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tfr_cli.formats import FORMATS
from tfr_cli.formats.detect import claimed_format
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import FOLDER_FORMS
from tfr_cli.sinks.files import View, Written, write_file
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.output.claims import is_direct

if TYPE_CHECKING:
    from tfr_cli.plan.guess import TypeGuess

LEAST_GUESSED_BYTES = 16 << 20  # For less, a first pass costs about as much as a sample.


def write_output(
    dataset: Dataset,
    settings: Settings,
    output: str,
    view: View | None = None,
    is_split: bool = False,
    on_window: Callable[[Written], object] = lambda _: None,
) -> Written:
    """A dataset's folder, partition folders, shards or one file, as the options ask.

    Under --window, `on_window` is told of each shard as it is closed.
    """
    if settings.window and is_only_sharded(settings):
        from tfr_cli.sinks.windows import write_windows

        return write_windows(dataset, settings, output, on_window)
    if settings.to in FOLDER_FORMS:
        from tfr_cli.sinks.dataset_folder import write_folder

        return write_folder(dataset, settings, output)
    if dataset.job.cluster and not (settings.partition_by or is_split):
        from tfr_cli.sinks.distributed import write_on_cluster

        return write_on_cluster(dataset, settings, output)

    def write(dataset: Dataset, guess: TypeGuess | None) -> Written:
        if settings.partition_by:
            from tfr_cli.sinks.partitioned import write_partitioned

            return write_partitioned(dataset, settings, output, guess)
        if is_split:
            from tfr_cli.sinks.shards import write_shards

            return write_shards(dataset, settings, output, guess)
        return write_file(dataset, settings, output, guess, view)

    if not _may_guess_types(dataset, settings, output):
        return write(dataset, None)
    from tfr_cli.plan.guess import with_guessed_types

    return with_guessed_types(dataset, write)


def is_only_sharded(settings: Settings) -> bool:
    """Whether a split makes plain shards, and no folders."""
    return settings.to not in FOLDER_FORMS and not settings.partition_by


def _may_guess_types(dataset: Dataset, settings: Settings, output: str) -> bool:
    """Whether the job makes a table of payloads as they are stored, and could begin again."""
    path = output + (settings.suffix or "")
    form = FORMATS.get(settings.to or claimed_format(path) or "")
    if not (form and form.needs_schema) or is_direct(output) or is_direct(path):
        return False
    options = dataset.options
    if dataset.job.cluster or dataset.is_live or options.unpacking or options.folders:
        return False
    if settings.interleave or settings.rejects is not None:
        return False
    sizes = [input.size for input in dataset.inputs]
    if None in sizes or sum(filter(None, sizes)) < LEAST_GUESSED_BYTES:
        return False
    return all(stored.holds_payloads for stored in dataset.distinct_formats())
