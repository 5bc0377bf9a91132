"""What the functions of the Python API share: their inputs and their warnings."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections.abc import Iterable

from tfr_cli.api.wording import lacking_in_python, with_keywords
from tfr_cli.errors import Notices
from tfr_cli.options.settings import Settings
from tfr_cli.plan.opening import make_job, open_dataset
from tfr_cli.source.dataset import Dataset, Job
from tfr_cli.storage.base import STDIO, Input
from tfr_cli.storage.paths import is_url

Path = str | os.PathLike[str]
Inputs = Path | Iterable[Path]


def warn(level: str, text: str) -> None:
    if level == "warning":
        warnings.warn(with_keywords(text), stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """So that a warning shows the user's own line, and their filters by module apply."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames)
    ours = ("tfr_cli", "contextlib")
    return next((depth for depth, name in enumerate(packages, 1) if name not in ours), 1)


def paths_of(inputs: Inputs) -> list[str]:
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(path) for path in paths]


def job_of(settings: Settings) -> Job:
    notices = Notices(warn)
    notices.lacking = lacking_in_python(settings.job)
    return make_job(settings, notices)


def dataset_of(inputs: Inputs, settings: Settings, required: bool = True) -> Dataset:
    dataset = open_dataset(paths_of(inputs), settings, job_of(settings), required)
    dataset.inputs = list(map(_with_folder, dataset.inputs))
    return dataset


def _with_folder(input: Input) -> Input:
    """The records may be read much later, when the program has moved to another folder."""
    is_relative = input.size is not None and not (is_url(input.path) or os.path.isabs(input.path))
    return input._replace(folder=os.getcwd()) if is_relative and input.path != STDIO else input
