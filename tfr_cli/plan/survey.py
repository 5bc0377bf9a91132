"""What planning works from: a look at the inputs, and what the job asks of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.decoders.example import EXAMPLE_DECODERS
from tfr_cli.errors import Place, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Batch
from tfr_cli.model.schema import Schema
from tfr_cli.plan.field_steps import FieldSteps
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.changes import Change, ListLengths

if TYPE_CHECKING:
    from tfr_cli.plan.type_profile import TypeProfile

SchemaFile = Contract | AvroSchemaFile | None
_PAYLOADS_JUDGED = 4


class DeclaredType(NamedTuple):
    """What a file that declares a schema says about itself."""

    path: str
    schema: Schema
    codec: str | None
    metadata: dict[str, bytes] | None


def contract_lengths(file: Contract | AvroSchemaFile | None) -> dict[str, ListLengths]:
    rules = file.features if isinstance(file, Contract) else {}
    return {
        name: ListLengths(rule.max_length in (0, 1), rule.min_length == rule.max_length == 1)
        for name, rule in rules.items()
    }


class Request(NamedTuple):
    """What a job asks of its records, as far as the search for their type depends on it."""

    fields: FieldSteps = FieldSteps()
    input_schema: SchemaFile = None
    output_schema: SchemaFile = None
    unwrap: bool = False
    live: bool = False  # The input has no end, so there can be no first pass.
    purpose: str = "a table"  # What needs the type, for a message: "writing avro".
    to_table: bool = False  # One type must hold all the records.
    to_examples: bool = False  # They become Examples, or stay so.
    copies_cells: bool = False  # CSV stays CSV, and no schema has a say in its cells.
    keeps_avro_schema: bool = False  # The output takes the inputs' own, so those must agree.
    also_read: tuple[str, ...] = ()  # Columns that the job looks at before they are shaped.
    reads_whole: bool = False  # It looks at every column.
    guess: Callable[[], TypeProfile | None] | None = None  # May stand in for the first pass.


class Typed(NamedTuple):
    """The changes so far, and what is known of the records that come out of them."""

    schema: Schema | None = None  # None: unknown.
    changes: tuple[Change, ...] = ()
    lengths: Mapping[str, ListLengths] = {}
    is_fitted: bool = False  # The first change fits the source to its contract.

    def then(self, change: Change, schema: Schema | None) -> Typed:
        return self._replace(schema=schema, changes=(*self.changes, change))


class Survey:
    """A look at a dataset's formats, headers and first records, each only when it is asked for."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._told_of_odd_payloads = dataset, False
        self.formats = formats = dataset.distinct_formats()
        self.all_payloads = all(form.holds_payloads for form in formats)
        self.all_declared = all(form.declares_schema for form in formats)
        self.all_avro = bool(formats) and all(form.uses_avro_schema for form in formats)
        self.all_arrow = all(form.skips_columns for form in formats)
        self.any_cells = any(form.holds_text_cells for form in formats)
        # Some records have no type but that of their values.
        self.any_untyped = any(not (f.declares_schema or f.holds_text_cells) for f in formats)

    @cached_property
    def headers(self) -> list[DeclaredType]:
        """One for each file that differs from the one before it."""
        if not any(form.declares_schema for form in self.formats):
            return []
        if any(form.has_footer for form in self.formats):
            self.dataset.rewindable()
        headers: list[DeclaredType] = []
        for reader in self.dataset.readers():
            if reader.schema is not None:
                path = reader.source.input.path
                # Only the first codec is carried over, and Parquet reads a page to tell its own.
                codec = headers[0].codec if headers else reader.codec
                header = DeclaredType(path, reader.schema, codec, reader.metadata)
                if not headers or header[1:] != headers[-1][1:]:
                    headers.append(header)
        return headers

    @cached_property
    def payloads(self) -> Batch | None:
        """The first batch, if all the input is payloads."""
        return self.dataset.first_batch() if self.all_payloads else None

    @property
    def holds_examples(self) -> bool:
        return self.all_payloads and (not self.payloads or self.payloads.holds_examples)

    @property
    def holds_other_payloads(self) -> bool:
        return self.all_payloads and not self.holds_examples

    @cached_property
    def cell_names(self) -> Sequence[str]:
        """The columns that the first file of text cells names."""
        for reader in self.dataset.readers():
            if FORMATS[reader.source.format].holds_text_cells:
                next(reader.batches(Span()), None)
                if reader.names:
                    return reader.names
        return []

    def opaque_decoder(self, decoders_seen: set[str] | None = None) -> str | None:
        """How payloads that have no columns travel into a table: as bytes or as utf-8.

        `decoders_seen` is what a first pass found. Without one, the first record speaks for all.
        """
        if not (frames := self.payloads):
            return None
        is_mixed = len(decoders_seen or ()) > 1
        has_columns = not {"example", "json"}.isdisjoint(decoders_seen or ())
        if (is_mixed and has_columns) or self._hides_examples:
            self._refuse_odd_payloads()
        if is_mixed or frames.decoder == "bytes":
            return "bytes"
        if frames.decoder == "utf-8":
            return "utf-8"
        if frames.decoder == "proto":
            return None if self.dataset.options.decoding.descriptor else "bytes"
        is_table = frames.holds_examples or frames.decoder == "json"
        return "bytes" if frames.guessed and not is_table else None

    @cached_property
    def _hides_examples(self) -> bool:
        """Whether the first payload, which chose the decoder, is the odd one among Examples."""
        frames = self.payloads.frames() if self.payloads else None
        if not frames or frames.holds_examples or not frames.guessed:
            return False
        from tfr_cli.decoders.auto import judge

        others = frames.take(range(min(frames.count, _PAYLOADS_JUDGED))).payloads()[1:]
        return bool(others) and all(one and judge(one) in EXAMPLE_DECODERS for one in others)

    def _refuse_odd_payloads(self) -> None:
        if self._told_of_odd_payloads:
            return
        self._told_of_odd_payloads = True
        self.dataset.job.notices.report(
            Problem(
                "mixed-payloads",
                "the payloads are of several types, so the table would be one column of bytes",
                "Name a --decoder. Add --skip-corrupt to drop the payloads of other types.",
                self._first_odd_payload(),
            )
        )

    def _first_odd_payload(self) -> Place | None:
        assert self.payloads
        if self._hides_examples:
            return self.payloads.places[0]
        options = self.dataset.options._replace(folders=None)
        with closing(self.dataset.look_ahead(options)) as items:
            for batch in (item for item in items if isinstance(item, Batch)):
                if batch.holds_examples != self.payloads.holds_examples:
                    return batch.places[0]
                for item in batch.decode():
                    if isinstance(item, Problem) and item.code == "mixed-payloads":
                        return item.place
        return None
