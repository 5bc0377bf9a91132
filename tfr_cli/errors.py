"""Problems, which are values, and the exceptions that carry one when a job must stop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

from tfr_cli.redaction import redacted, without_secrets

# Every problem code, by severity. mypy refuses any other, and docs/problems.md explains each.
DamageCode = Literal[  # Errors that cost some records, and that --skip-corrupt passes over.
    "avro-block",
    "compression",
    "decode",
    "length-crc",
    "payload-crc",
    "truncated",
    "unknown-format",
]
ErrorCode = Literal[
    DamageCode,
    "count-mismatch",
    "empty-dataset",
    "incomplete-write",
    "limit",
    "manifest",
    "schema",
    "unreadable",
]
# The job could go on, but its result might be wrong. It is refused, unless --allow names the code.
RefusalCode = Literal[
    "ambiguous-expression",
    "float32-loss",
    "float64-loss",
    "footer",
    "header",
    "input-schema",
    "json-array",
    "legacy-calendar",
    "lost-branch",
    "misread",
    "missing-shard",
    "mixed-payloads",
    "null-list",
    "pandas",
    "parallel-list",
    "partitions",
    "pooled-splits",
    "saved-options",
    "several-versions",
    "skewed-split",
    "stale-shard",
    "stray-file",
    "swallowed-rows",
    "table-log",
    "text-column",
    "time-loss",
    "unchecked",
    "unfinished-job",
    "unknown-fields",
]
WarningCode = Literal[  # None of these changes a value, or loses, adds or leaks a record.
    "empty-file",
    "formula",
    "kind-change",
    "mixed-compression",
    "mixed-formats",
    "name-mismatch",
    "portability",
    "set-aside",
    "tombstone",
]
Code = Literal[ErrorCode, RefusalCode, WarningCode, ""]  # Empty for a mistake in usage.

DAMAGE_CODES = frozenset(get_args(DamageCode))
ERROR_CODES = frozenset(get_args(ErrorCode))
REFUSAL_CODES = frozenset(get_args(RefusalCode))
WARNING_CODES = frozenset(get_args(WarningCode))
PLACES_KEPT = 10


class Place(NamedTuple):
    """Where a record is: its file, its zero-based number there, and its decompressed offset."""

    path: str
    record: int | None = None
    offset: int | None = None

    def __str__(self) -> str:
        spots = [] if self.record is None else [f"record {self.record}"]
        if self.offset is not None:
            spots.append(f"offset {self.offset}")
        return f"{self.path}: {', '.join(spots)}" if spots else self.path

    def shifted(self, records: int) -> "Place":
        return self if self.record is None else self._replace(record=self.record + records)


class Problem(NamedTuple):
    """Something wrong with the data."""

    code: Code
    message: str  # The cause. It leaves out the record number, which may yet be shifted.
    hint: str = ""  # The next step.
    place: Place | None = None
    end: int | None = None  # For damage: the bytes from place.offset up to here are lost.
    topic: str = ""  # Problems with the same code and topic are repeats of one another.
    repeats: int = 1
    details: dict[str, Any] | None = None  # Further keys for JSON reports.
    is_refused: bool = False  # Set by `Notices.judged`.

    @property
    def severity(self) -> str:
        """A refusal costs no record, so until it is judged it travels as a warning does."""
        goes_on = self.code in WARNING_CODES or self.code in REFUSAL_CODES
        return "warning" if goes_on and not self.is_refused else "error"

    def redacted(self) -> "Problem":
        """Without the passwords and signatures of any URL in it."""
        place = self.place and self.place._replace(path=without_secrets(self.place.path))
        message, hint, topic = map(redacted, (self.message, self.hint, self.topic))
        return self._replace(message=message, hint=hint, topic=topic, place=place)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class FoldedProblem(NamedTuple):
    """The first of a problem's repeats, which counts them all, and where the first ten are."""

    problem: Problem
    places: list[Place]


class ProblemLog:
    """Folds repeats, so that memory does not grow with the amount of damage."""

    __slots__ = ("_folded",)  # Each of many thousands of files has a log.

    def __init__(self, problems: Iterable[Problem] = ()) -> None:
        self._folded: dict[tuple[str, str], FoldedProblem] = {}
        for problem in problems:
            self.add(problem)

    def add(self, problem: Problem, places: list[Place] | None = None) -> None:
        if places is None:
            places = [problem.place] if problem.place else []
        key = (problem.code, problem.topic)
        if earlier := self._folded.get(key):
            problem = earlier.problem._replace(repeats=earlier.problem.repeats + problem.repeats)
            places = earlier.places + places
        self._folded[key] = FoldedProblem(problem, places[:PLACES_KEPT])

    def merge(self, later: "ProblemLog", shift: int = 0) -> None:
        """Add a log whose record numbers start `shift` records into their file."""
        for problem, places in later:
            moved = problem._replace(place=problem.place and problem.place.shifted(shift))
            self.add(moved, [place.shifted(shift) for place in places])

    def changed(self, change: Callable[[Problem], Problem]) -> "ProblemLog":
        log = ProblemLog()
        for problem, places in self:
            log.add(change(problem), places)
        return log

    def first_error(self) -> Problem | None:
        return next((problem for problem, _ in self if problem.severity == "error"), None)

    def __iter__(self) -> Iterator[FoldedProblem]:
        return iter(self._folded.values())

    def __len__(self) -> int:
        return len(self._folded)


class Notices:
    """Where a job says things beside its result, and the one judge of what it refuses."""

    def __init__(self, show: Callable[[str, str], None] | None = None) -> None:
        """`show` gets a level and a text."""
        self._show = show
        self.warnings = 0
        self.allowed: frozenset[str] = frozenset()  # The codes of --allow.
        self.lacking: frozenset[str] = frozenset()  # The flags that the job does not take.

    def fitted(self, hint: str) -> str:
        """`hint`, without the options that the job does not take."""
        if "--" not in hint:
            return hint
        from tfr_cli.hints import without_options

        return without_options(hint, self.lacking)

    def judged(self, problem: Problem) -> Problem:
        """A refusal becomes an error, unless it is allowed."""
        if problem.code not in REFUSAL_CODES or problem.code in self.allowed or problem.is_refused:
            return problem
        hint = f"{problem.hint} To go on all the same, give --allow {problem.code}.".strip()
        return problem._replace(hint=hint, is_refused=True)

    def report(self, problem: Problem) -> None:
        """Raises for an error or a refusal, and warns of anything else."""
        problem = self.judged(problem)
        if problem.severity == "error":
            raise error_for(problem)
        self.warn_of(problem)

    def warn_of(self, problem: Problem) -> None:
        times = f" ({problem.repeats:,} times in all)" if problem.repeats > 1 else ""
        self.warn(f"{problem}{times}. {self.fitted(problem.hint)}".strip())

    def silent(self) -> "Notices":
        """The same judge, for a pass that would only repeat the warnings of another."""
        other = Notices()
        other.allowed = self.allowed
        return other

    def note(self, text: str) -> None:
        if self._show:
            self._show("note", redacted(text))

    def warn(self, text: str) -> None:
        self.warnings += 1
        if self._show:
            self._show("warning", redacted(text))


class TfrError(Exception):
    """Any failure that tfr can explain: a cause, a next step and, where known, a place."""

    default_code: Code = ""

    def __init__(
        self, message: str, hint: str = "", place: Place | None = None, code: Code = ""
    ) -> None:
        self.problem = Problem(code or self.default_code, message, hint, place).redacted()
        super().__init__(self.problem.message, self.problem.hint, self.problem.place, code)

    def __str__(self) -> str:
        return str(self.problem)


class UsageError(TfrError):
    """The options are wrong, or do not fit together."""


class DataError(TfrError):
    """A verdict on the data: it is damaged, invalid or does not fit its destination."""

    default_code: Code = "decode"


class LimitError(DataError):
    """The data is past a stated limit."""

    default_code = "limit"


class StorageError(TfrError):
    """No verdict: something could not be found, read or written."""

    default_code = "unreadable"


class AccessDenied(StorageError):
    """The system or the server refuses the right to it."""


def error_for(problem: Problem) -> TfrError:
    """The exception that stops a job at `problem`."""
    kind = {"unreadable": StorageError, "limit": LimitError}.get(problem.code, DataError)
    error: TfrError = kind(problem.message, problem.hint, problem.place, problem.code)
    error.problem = problem.redacted()
    return error


def require_extra(extra: str, module: str, purpose: str, package: str) -> None:
    """Refuses `purpose`, such as "--runner", unless `module` can be imported."""
    from importlib.util import find_spec

    if not find_spec(module):
        message = f"{purpose} needs {package}, which is not installed"
        raise UsageError(message, how_to_install(extra))


def how_to_install(extra: str) -> str:
    from tfr_cli.installing import install_hint

    return install_hint(extra)


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` was probably meant to be."""
    from difflib import get_close_matches

    by_folded = {other.casefold(): other for other in known if other != name}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7)
    if matches:
        return by_folded[matches[0]]
    nested = [other for other in by_folded.values() if other.endswith(f"/{name}")]
    return nested[0] if len(nested) == 1 else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The hint that offers the near miss. Empty if there is none."""
    meant = near_miss(name, known)
    return f"Did you mean '{meant}'?" if meant else ""


def check_choice(what: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        meant = near_miss(name, known)
        hint = f"Did you mean {meant}? " if meant else ""
        raise UsageError(f"there is no {what} named '{name}'", f"{hint}Choose {', '.join(known)}.")


def in_feature(name: str, error: DataError, hint: str) -> Exception:
    """`error`, as that of a feature. `hint` is for one that has none of its own."""
    problem = error.problem
    message = f"'{name}': {problem.message}"
    return error_for(problem._replace(message=message, hint=problem.hint or hint, topic=name))
