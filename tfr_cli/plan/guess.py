"""Spares the first pass of a job that turns Examples into tables, in files that it can discard.

The job runs on the types of the first records, and finds those of all the records as it reads them.
If they differ, its drafts and what it had to say are dropped, and it runs again on the right ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from copy import copy
from typing import TypeVar

from tfr_cli.errors import DataError, Notices, Problem, StorageError
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Item
from tfr_cli.plan.source_type import profile_types
from tfr_cli.plan.type_profile import Findings, TypeProfile
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import Input

_Result = TypeVar("_Result")
SAMPLE_BYTES = 4 << 20  # For each half of the sample.
CHECK_BYTES = 32 << 20  # So much is read between two looks at whether the guess still holds.


class _WrongGuess(Exception):
    """The records' types are not those that the job was planned with."""


def with_guessed_types(dataset: Dataset, job: Callable[[Dataset, TypeGuess], _Result]) -> _Result:
    """The result, the notices and any error are those that `job` has after a whole first pass."""
    guess, on_trial = TypeGuess(dataset), copy(dataset)
    on_trial.job = dataset.job._replace(notices=guess.notices)
    try:
        return job(on_trial, guess)
    except _WrongGuess:
        pass
    except Exception as error:  # A wrong guess can cause any error.
        if isinstance(error, StorageError) or guess.is_right():
            guess.notices.release()
            raise
    guess.give_up()
    return job(dataset, guess)


class TypeGuess:
    """The types that one job runs on, and what its pass has found of the real ones."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.notices = dataset, _HeldNotices(dataset.job.notices)
        self._may_guess = True
        self._guessed: Findings | None = None
        self._seen = self._new_profile()
        self._inputs_seen = self._unchecked_bytes = 0
        self._whole: TypeProfile | None = None

    def profile(self) -> TypeProfile | None:
        """What to plan with. None if a first pass must find that."""
        if not self._may_guess:
            return self._whole
        sample = self._steady_sample()
        self._guessed = sample.findings() if sample else None
        return sample

    def _steady_sample(self) -> TypeProfile | None:
        """The types at the start of the input. None if they already vary, and so may again."""
        dataset, sample = self._dataset, self._new_profile()
        with closing(dataset.look_ahead(dataset.options)) as items:
            if not self._add_part(sample, items):
                return None
            first_findings = sample.findings()
            if not self._add_part(sample, items):
                return None
        for last in dataset.inputs[1:][-1:]:
            with closing(dataset.read(last, dataset.options, Span(), last=False)) as items:
                self._add_part(sample, items)
        return sample if sample.findings() == first_findings else None

    def _add_part(self, sample: TypeProfile, items: Iterator[Item]) -> bool:
        """False if the records end, or anything but Examples comes, before the part is whole."""
        size = 0
        for item in items:
            if isinstance(item, Problem) or not item.holds_examples:
                break
            found = self._new_profile()  # A profile takes one file's batches.
            found.add(item)
            sample.merge(found, 0)
            if (size := size + item.size) >= SAMPLE_BYTES:
                return True
        return False

    def watch(self, items: Iterable[Item], input: Input) -> Iterator[Item]:
        """Passes on all of one input, and stops the job soon after its types differ."""
        if not self._guessed:
            self.notices.release()
        inputs = self._dataset.inputs
        is_next = self._inputs_seen < len(inputs) and input is inputs[self._inputs_seen]
        is_watched, part = bool(self._guessed) and is_next, self._new_profile()
        for item in items:
            if isinstance(item, Problem):
                is_watched = False  # A first pass may treat what follows differently.
            elif is_watched:
                part.add(item)
                self._unchecked_bytes += item.size
                if self._unchecked_bytes >= CHECK_BYTES:
                    self._seen.merge(part, 0)
                    part, self._unchecked_bytes = self._new_profile(), 0
                    if self._seen.findings() != self._guessed:
                        raise _WrongGuess
            yield item
        if is_watched:
            self._seen.merge(part, 0)
            self._inputs_seen += 1

    def confirm(self) -> None:
        """Stops a job whose guess was wrong. Call it before any output is kept."""
        if not self.is_right():
            raise _WrongGuess
        self.notices.release()

    def is_right(self) -> bool:
        """Whether the guess holds. That takes a first pass if the job has not read everything."""
        if not self._guessed:
            return True
        if self._inputs_seen == len(self._dataset.inputs):
            self._whole = self._seen
        try:
            self._whole = self._whole or profile_types(self._dataset)
        except DataError:
            return False  # The job meets it again, as it is planned anew.
        return self._whole.findings() == self._guessed

    def give_up(self) -> None:
        """From now on `profile` gives the right types, if it gives any."""
        self._guessed, self._may_guess = None, False
        self.notices = _HeldNotices(self._dataset.job.notices)

    def _new_profile(self) -> TypeProfile:
        return TypeProfile(self._dataset.options.limits)


class _HeldNotices(Notices):
    """Keeps what a job says until it is known that the job counts."""

    def __init__(self, real: Notices) -> None:
        super().__init__(self._keep)
        self.allowed, self.lacking, self.warnings = real.allowed, real.lacking, real.warnings
        self._real, self._is_released = real, False
        self._held: list[tuple[str, str]] = []

    def _keep(self, level: str, text: str) -> None:
        self._held.append((level, text))
        if self._is_released:
            self.release()

    def release(self) -> None:
        held, self._held, self._is_released = self._held, [], True
        for level, text in held:
            (self._real.warn if level == "warning" else self._real.note)(text)
