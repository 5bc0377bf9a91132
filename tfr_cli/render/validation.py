"""The validation report, for people."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tfr_cli.errors import DAMAGE_CODES, PLACES_KEPT, FoldedProblem, Place, Problem
from tfr_cli.operations.validate.dataset_checks import for_tensorflow, tensorflow_advice
from tfr_cli.operations.validate.report import Validation, file_notes, has_checksums
from tfr_cli.plan.summaries import FileSummary
from tfr_cli.redaction import without_secrets
from tfr_cli.render.style import Style
from tfr_cli.render.text import plural, safe

_SOUND_FILES_LISTED = 12
_SHARING_FILES_NAMED = 3
_CHECKS = {
    "framing": "framing",
    "payloads": "payloads",
    "schema": "the schema",
    "manifest": "the manifest",
    "dataset": "the files as a set",
}


def report_lines(report: Validation, style: Style, list_files: bool = True) -> Iterator[str]:
    yield from _findings(report, style, list_files)
    for sentence in _remarks(report):
        yield style(style.wrapped(sentence, 0), "dim")
    yield _verdict(report, style)


def summary_lines(report: Validation, inputs: Sequence[str], style: Style) -> Iterator[str]:
    """For a report that may be cut short, and must not fill its room with warnings."""
    from tfr_cli.render.markdown import MOST_LINES

    if len(report.files) > _SOUND_FILES_LISTED:  # Then no line may say which dataset this is.
        named = ", ".join(map(without_secrets, inputs[:_SHARING_FILES_NAMED]))
        yield f"Read {safe(named)}{', …' * (len(inputs) > _SHARING_FILES_NAMED)}"
    findings = list(_findings(report, style, list_files=True))
    if not report.ok and sum(line.count("\n") + 1 for line in findings) > MOST_LINES // 2:
        failed = [file for file in report.files if any(report.fails(p) for p, _ in file.problems)]
        findings = list(_findings(report._replace(files=failed), style, list_files=True))
    yield from findings
    yield from (style.wrapped(sentence, 0) for sentence in _remarks(report))
    yield _verdict(report, style)


def _findings(report: Validation, style: Style, list_files: bool) -> Iterator[str]:
    few = len(report.files) <= _SOUND_FILES_LISTED
    listed = [file for file in report.files if list_files and (few or file.problems)]
    shared = _shared_causes(listed)
    for file in listed:
        own = [folded for folded in file.problems if _cause(folded.problem) not in shared]
        if few or own:
            yield from _file_lines(file, own, style)
    for sharers in shared.values():
        yield from _shared_lines(sharers, style)
    if report.problems:
        mark = _mark(report.problems.first_error() is not None, True, style)
        yield f"{mark} {style('dataset', 'bold')}"
        for folded in report.problems:
            yield from _problem_lines(folded, style, named=True)
    if listed or report.problems:
        yield ""


_Cause = tuple[str, str, str]
_Sharers = list[tuple[str, Problem]]  # Each file that has a cause, and its first case there.


def _cause(problem: Problem) -> _Cause:
    return problem.severity, problem.code, problem.topic or problem.message


def _shared_causes(files: list[FileSummary]) -> dict[_Cause, _Sharers]:
    """Damage has to be mended in each file, so it is folded only where there is much of it."""
    found: dict[_Cause, _Sharers] = defaultdict(list)
    for file in files:
        for problem, _ in file.problems:
            found[_cause(problem)].append((file.path, problem))
    return {
        cause: sharers
        for cause, sharers in found.items()
        if len(sharers) > (_SOUND_FILES_LISTED if cause[1] in DAMAGE_CODES else 1)
    }


def _shared_lines(sharers: _Sharers, style: Style) -> Iterator[str]:
    (path, first), others = sharers[0], [path for path, _ in sharers[1:]]
    times = plural(sum(problem.repeats for _, problem in sharers), "time")
    mark = _mark(first.severity == "error", True, style)
    yield f"{mark} {style(plural(len(sharers), 'file'), 'bold')}"
    yield f"{_heading(first, style)}, {times}"
    yield style.wrapped(safe(first.message), 4)
    named = ", ".join(others[:_SHARING_FILES_NAMED]) + ", …" * (len(others) > _SHARING_FILES_NAMED)
    yield style(style.wrapped(safe(f"first in {first.place or path}; also in {named}"), 4), "dim")
    if first.hint:
        yield style(style.wrapped(safe(first.hint), 4), "cyan")


def file_lines(file: FileSummary, style: Style) -> Iterator[str]:
    return _file_lines(file, file.problems, style)


def _file_lines(file: FileSummary, shown: Iterable[FoldedProblem], style: Style) -> Iterator[str]:
    failed = file.problems.first_error() is not None
    facts = [name for name in (file.format, file.compression) if name not in (None, "none")]
    if facts:
        facts.append(_counted(file.intact, file.records, failed))
    about = style(", ".join(map(str, facts)), "dim")
    name = style(safe(file.path), "bold") if file.problems else safe(file.path)
    yield f"{_mark(failed, bool(file.problems), style)} {name}  {about}".rstrip()
    for folded in shown:
        yield from _problem_lines(folded, style, named=False)


def _counted(intact: int, chosen: int, failed: bool) -> str:
    records = plural(intact, "intact record" if failed else "record")
    return records if chosen == intact else f"{records}, {chosen:,} chosen"


def _mark(failed: bool, warned: bool, style: Style) -> str:
    return style("✗", "red") if failed else style("!", "yellow") if warned else style("✓", "green")


def _heading(problem: Problem, style: Style) -> str:
    color = "red" if problem.severity == "error" else "yellow"
    return f"  {style(problem.severity, color, 'bold')} {style(problem.code, color)}"


def _problem_lines(folded: FoldedProblem, style: Style, named: bool) -> Iterator[str]:
    problem, places = folded
    heading = _heading(problem, style)
    if problem.place and (spot := _spot(problem.place)):
        heading += f" at {spot}"
    if problem.repeats > 1 and not named:
        heading += f", and {problem.repeats - 1:,} more"
    yield heading
    yield style.wrapped(safe(str(problem) if named else problem.message), 4)
    if others := [str(place.record) for place in places[1:] if place.record is not None]:
        more = ", …" if problem.repeats > len(places) else ""
        noun = "record" if len(others) == 1 else "records"
        yield style(style.wrapped(f"also at {noun} {', '.join(others)}{more}", 4), "dim")
    if problem.hint:
        yield style(style.wrapped(safe(problem.hint), 4), "cyan")


def _spot(place: Place) -> str:
    return str(place._replace(path="")).removeprefix(": ")


def _verdict(report: Validation, style: Style) -> str:
    problems = report.all_problems()
    counts = [plural(len(report.files), "file")]
    if "framing" in report.checked:  # Schema files have no records.
        counts.append(_counted(report.intact, report.records, not report.ok))
    for severity in ("error", "warning"):
        if found := sum(problem.repeats for problem in problems if problem.severity == severity):
            counts.append(plural(found, severity))
    word = style("OK", "green", "bold") if report.ok else style("FAILED", "red", "bold")
    return f"{word}: {', '.join(counts)}"


def _remarks(report: Validation) -> Iterator[str]:
    framing, *others = (_CHECKS[name] for name in report.checked)
    protected = [has_checksums(file) for file in report.files if file.intact]
    if any(protected):
        framing += " and checksums" if all(protected) else " and such checksums as there are"
    checked = f"Checked {', '.join([framing, *others])}."
    records = for_tensorflow(report.files)
    if records and "payloads" not in report.checked:
        checked += " Payloads were not parsed: add --decoder auto or --schema."
    yield checked
    if report.records != report.intact and "schema" in report.checked:
        yield "The schema was checked only on the chosen records, without counts and shares."
    if skipped := [one.as_json()["path"] for one in report.skipped]:
        more = ", …" if len(skipped) > PLACES_KEPT else "."
        listed = safe(", ".join(skipped[:PLACES_KEPT]))
        yield f"Skipped {plural(len(skipped), 'file')} as not data: {listed}{more}"
    compressions = {file.compression or "none" for file in records}
    if report.ok and len(compressions) == 1 and compressions != {"none"}:
        yield tensorflow_advice(compressions.pop())
    for note in dict.fromkeys(note for file in report.files for note in file_notes(file)):
        yield f"Note: {note}."
