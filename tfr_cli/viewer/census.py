"""The background work on a selection: making its plan, counting its records, and tallying them.

Counting leaves a list of stretches, each a work unit with its number of rows. So any row then
costs only the reading of its own stretch.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from tfr_cli.errors import LimitError, Notices, Place, Problem, ProblemLog, error_for
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Batch
from tfr_cli.limits import Limits
from tfr_cli.plan.plan import Plan
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.scan import Accumulate, UnitScan, scan_units
from tfr_cli.plan.summaries import FileSummary, UnitSummary
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.units import Unit, guessed_units
from tfr_cli.stats.features import FeatureStats, feature_stats
from tfr_cli.stats.tally import Tally
from tfr_cli.steps.base import Flow, Pass, Scope, Step
from tfr_cli.storage.base import Input
from tfr_cli.storage.paths import is_url
from tfr_cli.viewer.attention import Abandoned, Attention, CheckIn, NotYet, attended

_MOST_PROBLEMS = 200
_HEAD_START = 0.2  # Seconds for which the first page may have the cores to itself.


class Stretch(NamedTuple):
    """A run of the selection that can be read by itself."""

    unit: Unit | None  # None: the whole plan, whose steps must see the records in order.
    first_row: int = 0
    file_start: int = 0  # The position of its file's first record, as position() counts.
    rows: int = 0
    end_position: int = 0
    problems: tuple[Problem, ...] = ()

    @property
    def end_row(self) -> int:
        return self.first_row + self.rows

    @property
    def is_whole(self) -> bool:
        """Whether it is no part of a file, and so may be of any length."""
        return self.unit is None or self.unit.span == Span()


class Census:
    """Works on a thread of its own. Its attention's condition guards the stretches."""

    def __init__(self, dataset: Dataset, make_plan: Callable[[Dataset], Plan]) -> None:
        self.attention = Attention()
        self.warnings: list[str] = []
        self.dataset = attended(dataset, self.attention, Notices(self._note))
        self.plan: Plan | None = None
        self.counted: list[Stretch] = []
        self.uncounted: Stretch | None = None  # The next, where it starts a file.
        # The first of each kind in each file, with its position.
        self.problems: dict[tuple[str, str, str], tuple[Problem, int]] = {}
        self.is_counted = self.is_done = False
        self.has_shown_a_page = threading.Event()
        self._error: Exception | None = None
        self._sums: _Sums | None = None  # Of the units that are done, or until then, of the first.
        self._features: tuple[list[FeatureStats], int] = ([], 0)
        threading.Thread(target=self._work, args=[make_plan], daemon=True).start()

    def wait_for(self, is_ready: Callable[[], object], deadline: float) -> None:
        """Raises NotYet at the deadline, and the plan's error if it has failed."""
        self.attention.wait_for(lambda: is_ready() or self._error, deadline)
        if self._error:
            raise self._error

    def features(self) -> tuple[list[FeatureStats], int]:
        """The statistics so far, and of how many records they are."""
        if (sums := self._sums) and sums.rows != self._features[1]:
            self._features = sums.features()
        return self._features

    def unless_fatal(self, problem: Problem) -> Problem:
        """Browsing goes on past damage, but not past a refusal or a mistake in the filter."""
        judged = self.dataset.job.notices.judged(problem)
        if _is_fatal(judged):
            raise error_for(judged)
        return problem

    def _note(self, level: str, text: str) -> None:
        if level == "warning" and text not in self.warnings:
            self.warnings.append(text)

    def _work(self, make_plan: Callable[[Dataset], Plan]) -> None:
        try:
            plan, inputs = make_plan(self.dataset), self.dataset.inputs
            first = _first_unit(inputs[0], plan) if plan.scope is Scope.RECORD and inputs else None
            with self.attention.changed:
                self.plan, self.uncounted = plan, Stretch(first)
                self.attention.changed.notify_all()
            self.attention.check_in()
            self.has_shown_a_page.wait(_HEAD_START)
            # Counting alone is many times as quick, and worth a pass if that costs no download.
            if not (plan.steps or any(is_url(input.path) for input in inputs)):
                self._count(plan)
            self._run_pass(plan, plan.options.limits)
            self.features()
            self._sums = None
        except Exception as error:
            self._error = NotYet() if isinstance(error, Abandoned) else error
        with self.attention.changed:
            self.is_done = True
            self.attention.changed.notify_all()

    def _count(self, plan: Plan) -> None:
        options = plan.options
        if not options.unpacking:  # No unit then looks at the file's start, for the payloads' type.
            options = options._replace(decoder="bytes", folders=None, is_wide=True)
        self._run_pass(plan._replace(options=options), None)
        if len(self.counted) > len(self.dataset.inputs):
            time.sleep(_HEAD_START / 4)  # A page that has waited for the count goes first.

    def _run_pass(self, plan: Plan, tally_limits: Limits | None) -> None:
        def make() -> _Sums:
            sums = _Sums(tally_limits)
            if tally_limits and not self._sums:
                self._sums = sums
            return sums

        sink = Accumulate(make, _Sums.count)
        if tally_limits:  # Counting alone is so quick that it need check in only between units.
            steps = [CheckIn(self.attention), *plan.steps, _StopAtFatal(self.dataset.job.notices)]
            plan = plan._replace(steps=steps)
        if plan.scope is Scope.RECORD:
            self._pass_by_units(plan, sink, _Sums(tally_limits))
        else:
            self._pass_in_order(plan, sink, _Sums(tally_limits))
        with self.attention.changed:
            self.uncounted, self.is_counted = None, True
            self.attention.changed.notify_all()

    def _pass_in_order(self, plan: Plan, sink: Accumulate, total: _Sums) -> None:
        file_start = 0
        for file in Runner(plan, self.dataset).accumulate(sink, total):
            self._keep_problems(file, file_start)
            file_start += file.stored_records
        self._sums = total
        problems = tuple(problem for problem, _ in self.problems.values())
        self._add(Stretch(None, 0, 0, total.rows, 2**63, problems))

    def _pass_by_units(self, plan: Plan, sink: Accumulate, total: _Sums) -> None:
        file_start = end = 0

        def merge(summary: UnitSummary, shift: int) -> None:
            nonlocal end
            log = ProblemLog()
            log.merge(summary.problems, shift)
            problems = tuple(self.unless_fatal(problem) for problem, _ in log)
            start = summary.began if summary.unit.span.start else 0
            unit = summary.unit._replace(span=Span(start or 0, summary.unit.span.stop, first=shift))
            end = file_start + shift + (summary.numbered or summary.intact)
            sums = summary.accumulator
            self._add(Stretch(unit, total.rows, file_start, sums.rows, end, problems))
            total.merge(sums, shift)
            self._sums = total if total.tally else None

        shaper = plan.shaper if total.tally and not plan.shaper.does_nothing else None
        files = scan_units(self.dataset, UnitScan(plan.options, sink, plan.steps, shaper), merge)
        for file, following in zip(files, [*self.dataset.inputs[1:], None], strict=False):
            self._keep_problems(file, file_start)
            file_start = end
            if following and not self.is_counted:
                stretch = Stretch(_first_unit(following, plan), total.rows, file_start)
                with self.attention.changed:
                    self.uncounted = stretch
                    self.attention.changed.notify_all()

    def _add(self, stretch: Stretch) -> None:
        with self.attention.changed:
            if not self.is_counted:
                self.counted.append(stretch)
                self.uncounted = None
                self.attention.changed.notify_all()

    def _keep_problems(self, file: FileSummary, file_start: int) -> None:
        for problem, _ in file.problems:
            self.unless_fatal(problem)
            record = problem.place.record if problem.place else None
            if len(self.problems) < _MOST_PROBLEMS:
                key = file.path, problem.code, problem.topic
                self.problems[key] = problem, file_start + (record or 0)


def _first_unit(input: Input, plan: Plan) -> Unit:
    return guessed_units(input, plan.options)[0]


def _is_fatal(judged: Problem) -> bool:
    return judged.is_refused or judged.topic == "--where"


class _StopAtFatal(Step):
    """Ends a unit there. Only the pass can raise it, since that knows the record's number."""

    flag = ""
    drops_records = False

    def __init__(self, notices: Notices) -> None:
        self._notices = notices

    def run(self, flow: Flow, state: Pass) -> Flow:
        for item in flow:
            yield item
            if isinstance(item, Problem) and _is_fatal(self._notices.judged(item)):
                return


class _Sums:
    """An accumulator: a count of rows, and maybe their tally, which another thread may look at."""

    def __init__(self, tally_limits: Limits | None) -> None:
        self.rows = 0
        self.tally = Tally(tally_limits) if tally_limits else None
        self._lock = threading.Lock()

    def count(self, batch: Batch) -> Iterable[Problem]:
        self.rows += batch.count
        return ()

    def add(self, batch: Batch) -> Iterable[Problem]:
        with self._lock:
            try:
                return list(self.tally.add(batch)) if self.tally else ()
            except LimitError as error:  # There are then no histograms, and the count goes on.
                self.tally = None
                return [error.problem]

    def merge(self, later: Self, shift: int) -> None:
        with self._lock, later._lock:
            self.rows += later.rows
            if self.tally and later.tally and not self.tally.is_too_wide:
                self.tally.merge(later.tally, shift)
            else:
                self.tally = None
            later.tally = None

    def features(self) -> tuple[list[FeatureStats], int]:
        with self._lock:
            if not self.tally:
                return [], 0
            found = feature_stats(self.tally, lambda _: Place(""), False, short_edges=True)
            return found, self.tally.records
