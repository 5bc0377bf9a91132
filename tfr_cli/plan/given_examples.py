"""Python's records as the source of a dataset's folder."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from itertools import count
from typing import Any

from tfr_cli.decoders import TFDS
from tfr_cli.errors import Place, error_for
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.tape_batch import Recorder
from tfr_cli.formats.tfds.episodes import with_listed_steps
from tfr_cli.formats.tfds.given_values import Packer, unpacked
from tfr_cli.formats.tfds.inference import Found
from tfr_cli.model.scalars import Misfit
from tfr_cli.options.settings import Settings
from tfr_cli.plan.feature_options import (
    changing_options,
    image_paths,
    label_paths,
    looks_at_values,
    names_before,
)
from tfr_cli.plan.field_steps import field_steps_of
from tfr_cli.plan.opening import read_options
from tfr_cli.source.dataset import Dataset, Job
from tfr_cli.source.given_rows import NAME, GivenRows


class GivenExamples(GivenRows):
    """Python's records, whose arrays' dtypes and shapes are noted as they are drawn."""

    def __init__(
        self, rows: Iterable[Any], options: ReadOptions, job: Job, settings: Settings, packs: bool
    ) -> None:
        """With `packs`, arrays stay as their memory unless an option must look at them."""
        self._stays_packed = packs and not (looks_at_values(settings) or changing_options(settings))
        old_name = names_before(field_steps_of(settings))
        images = list(map(old_name, image_paths(settings)))
        self.found = Found("", images, list(map(old_name, label_paths(settings))))
        self._packer = Packer(images, options.limits)
        self._lists_steps = settings.to == "tfds" and not settings.features
        self._recorder, self._numbers = Recorder(options.limits), count()
        super().__init__(rows, options, job, self._record)

    def _record(self, value: Any) -> bytes:
        place = Place(NAME, next(self._numbers))
        try:
            row = self._packer.row(with_listed_steps(value) if self._lists_steps else value)
        except Misfit as misfit:
            raise error_for(misfit.problem(place)) from None
        self.found.add(row, place)
        return pickle.dumps(row) if self._stays_packed else self._recorder.record(unpacked(row))


def given_examples(records: Iterable[Any], job: Job, settings: Settings) -> Dataset:
    """Only TFDS's form stores arrays as memory."""
    options = read_options(settings)
    return GivenExamples(records, options, job, settings, packs=settings.to == TFDS)
