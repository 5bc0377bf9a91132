"""`--where`: keeps the records for which an expression is true, in the form that they came in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tfr_cli.conversion.lookup import Lookup
from tfr_cli.conversion.typed_options import typed_options
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection.positions import sourced, unsourced
from tfr_cli.engine.selection.sifting import Sifted, Sifting, begun, ended, examined
from tfr_cli.engine.selection.tally import WHERE, Tally
from tfr_cli.errors import Notices, Problem, UsageError, error_for
from tfr_cli.expressions.judge import Judge
from tfr_cli.expressions.syntax import parse, unknown_name
from tfr_cli.expressions.tree import FAILED, TRUE, Node, all_of
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.model.values import Row
from tfr_cli.storage.base import Input

_IS_TRUE = bytes(truth == TRUE for truth in range(256))


class _Names(NamedTuple):
    """An expression's names, as a NameWatch asks for them."""

    expression: Node
    patterns: Sequence[str] = ()
    packs: Sequence[str] = ()

    def input_names(self) -> dict[str, str]:
        return dict.fromkeys(self.expression.names, WHERE)

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        return unknown_name(self.expression, name, sorted(known), WHERE)


class Where:
    """Threads can share it, and it pickles."""

    def __init__(self, texts: Sequence[str], dataset: Dataset) -> None:
        limits = dataset.options.limits
        self.expression = all_of([parse(text, limits) for text in texts])
        self._judge = Judge([self.expression], limits)
        self.names = self._judge.names
        self.lookup = Lookup(_Names(self.expression), dataset)

    def chosen(self, items: Iterator[Item], input: Input) -> Iterator[Item]:
        """For a work unit."""
        return unsourced(ended(self.sift(begun(sourced(items, input)), Tally(), jobs=1)))

    def sift(self, flow: Sifting, tally: Tally, jobs: int) -> Sifting:
        judged = examined(flow, self._narrowed, jobs, partial(tally.lose, WHERE))
        return tally.counted(WHERE, (one if isinstance(one, Problem) else one[1] for one in judged))

    def finish(self, notices: Notices, matched: int, complete: bool = True) -> None:
        """`complete`: every record of the inputs was judged."""
        self.lookup.finish(notices, complete)
        if not matched:
            notices.note(" ".join([f"{WHERE} matches no record.", *_traps(self.expression)]))

    def _narrowed(self, item: Sifted) -> Sifted:
        return item.narrowed(bytes(self.lookup.read(item.kept, self._mask)))

    def _mask(self, batch: Batch, folders: Mapping[str, Row]) -> bytearray:
        (truths,), unreadable = self._judge.verdicts(batch, folders)
        for problem in unreadable.values():
            raise error_for(problem)
        if (row := truths.find(FAILED)) >= 0:
            fault = self._judge.explain(0, batch, row, folders).fault
            assert fault
            message = f"{WHERE}: {fault.cause}"
            raise error_for(Problem("schema", message, fault.hint, batch.places[row], topic=WHERE))
        return truths.translate(_IS_TRUE)


def where_in_units(texts: Sequence[str], dataset: Dataset) -> tuple[Where, ReadOptions]:
    """For a job that scans, with the options that give the values their types."""
    where, options = Where(texts, dataset), typed_options(dataset)
    where.lookup.check_names(dataset, options)
    return where, options


def _traps(expression: Node) -> Iterator[str]:
    """What Python's habits lead people to expect of text."""
    nodes = list(expression.walk())
    sides = (node.args for node in nodes if node.op == "in")
    if pair := next((p for p in sides if any(map(_is_one_text, p))), None):
        part, whole = (side.text for side in pair)
        yield f"`in` looks for a whole value; for a part of a text, use contains({whole}, {part})."
    if any(node.op == "len" for node in nodes):
        yield "len counts a feature's values; for the bytes of a text, use size."


def _is_one_text(node: Node) -> bool:
    return node.op == "literal" and node.text[0] != "[" and isinstance(node.value[0], bytes)
