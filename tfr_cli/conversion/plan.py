"""Planning a conversion: from the input's type, through the options, to the output's."""

from __future__ import annotations

from tfr_cli.contracts.contract import AvroSchemaFile, Contract, load_schema
from tfr_cli.contracts.fitting import Conform, Decode, Fit, Wrap, extended
from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.conversion.columns.plan import Columns, Steps
from tfr_cli.conversion.columns.projection import Projection
from tfr_cli.conversion.columns.steps import Unwrap
from tfr_cli.conversion.csv_types import CsvTyping
from tfr_cli.conversion.name_checks import NameWatch, check_against
from tfr_cli.conversion.partitions import Partitions
from tfr_cli.conversion.source_types import DECLARING, InputTypes
from tfr_cli.conversion.stages import PAYLOAD_FORMATS, Conversion, Stage, TypingOptions
from tfr_cli.decoders.example import EXAMPLE_DECODERS
from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import Notices
from tfr_cli.formats.base import WriteOptions
from tfr_cli.model import types
from tfr_cli.model.features import KIND_NAMES, Layout
from tfr_cli.model.values import Schema

_TYPES_LISTED = 200


class Planner:
    def __init__(
        self,
        dataset: Dataset,
        columns: ColumnOptions,
        target: WriteOptions,
        typing: TypingOptions,
        notices: Notices,
    ) -> None:
        self._dataset, self._target, self._typing, self._notices = dataset, target, typing, notices
        self._columns = Columns(columns)
        self._given = load_schema(typing.schema) if typing.schema else None
        self._wanted = load_schema(typing.output_schema) if typing.output_schema else None
        self._input = InputTypes(dataset, typing.live, typing.unwrap or self._columns.needs_types)
        self._read_options, self._limits = dataset.options, dataset.options.limits
        self._to_table = target.format not in {"jsonl", *PAYLOAD_FORMATS}
        self._to_examples = target.format in PAYLOAD_FORMATS and (
            target.encoder in EXAMPLE_DECODERS
            or (target.encoder is None and (self._wanted is not None or not self._keeps_payloads()))
        )
        self._csv = CsvTyping(self._columns, self._given, self._wanted, self._limits)
        self._stages: list[Stage] = []
        self._opaque: str | None = None

    def _keeps_payloads(self) -> bool:
        return self._input.formats <= PAYLOAD_FORMATS and not self._input.holds_examples

    def plan(self) -> Conversion:
        self._look_ahead()
        partitions = self._partitions()
        schema = self._input_type(partitions)
        watch = self._check_names(schema, partitions)
        self._project(schema)
        lengths = self._list_lengths(partitions)
        projection = None
        if self._columns:
            if not self._stages and Projection.can_do(self._columns):
                projection = Projection(self._columns)
            single = frozenset(name for name, seen in lengths.items() if 2 not in seen)
            steps = self._columns.steps(single, narrows=not self._to_examples or bool(self._wanted))
            schema = schema and steps.plan(schema)
            lengths = self._columns.lengths_after(lengths)
            self._stages.append(steps)
        self._list_types(schema)
        schema = self._output_type(schema, lengths, changed=bool(self._stages or partitions))
        target = self._carried_over(self._target._replace(schema=schema))
        return Conversion(
            self._read_options, target, self._stages, partitions, self._opaque, watch, projection
        )

    def _look_ahead(self) -> None:
        """Make the first pass, if anything needs it."""
        input, given, wanted = self._input, self._given, self._wanted
        open_ended = isinstance(given, Contract) and given.extra_features
        untyped = bool(input.undeclared) and (not given or open_ended)
        settled = wanted and not (isinstance(wanted, Contract) and wanted.extra_features)
        whole = self._to_table and not wanted and not given
        if whole and input.frames and not (input.frames.guessed and input.opaque() == "utf-8"):
            untyped = untyped and not input.opaque()
        if untyped and self._columns.needs_types:
            input.first_pass("--fill-null")
        if (
            untyped
            and not settled
            and (self._to_table or (self._to_examples and not input.holds_examples))
        ):
            input.first_pass(f"writing {self._target.format}")
        if self._typing.unwrap and not any(isinstance(s, Contract) for s in (given, wanted)):
            input.first_pass("--unwrap")
        if "csv" in input.formats and not self._csv.types_all(input):
            input.first_pass("reading CSV")
        self._opaque = input.opaque() if whole else None

    def _partitions(self) -> Partitions | None:
        dataset, formats = self._dataset, self._input.formats
        partitions = Partitions(dataset.inputs)
        if not dataset.partitions or not (partitions.kinds or dataset.arrivals):
            return None
        copies = formats == {self._target.format} and formats.isdisjoint({"csv", "parquet"})
        if self._target.format in PAYLOAD_FORMATS and self._keeps_payloads():
            copies = True
        changes = self._columns or self._wanted or self._target.encoder
        if not self._opaque and (changes or not copies):
            return partitions
        if partitions.kinds:
            self._notices.warn(
                f"the partition folders ({', '.join(partitions.kinds)}) are not in the records, "
                "which are copied as they are, so the output lacks their values. Write another "
                "format to keep them, or give --no-partitions."
            )
        return None

    def _input_type(self, partitions: Partitions | None) -> Schema:
        """The type of all the input, if it is known, and the stage that holds rows to it."""
        input, given = self._input, self._given
        if self._opaque:
            self._stages.append(Wrap(types.PAYLOAD_FIELD))
            return _payload_type("string" if self._opaque == "utf-8" else "bytes")
        if isinstance(given, AvroSchemaFile):
            self._read_options = self._read_options._replace(schema=given.schema)
            schema = _with_partitions(types.table_type(given.schema, self._limits), partitions)
            self._stages += [Conform(schema, given=True)] if input.formats != {"avro"} else []
            return schema
        known = self._declared_types() + self._csv_type()
        inferred = input.profile.schema() if input.profile else None
        if given and input.undeclared and self._fits_input():
            if inferred and given.extra_features:
                given = extended(given, inferred)
            fit = Fit(extended(given, _with_partitions(types.record_of({}), partitions)), False)
            self._stages.append(fit)
            return fit.schema()
        if input.undeclared and not input.profile:
            return None
        known += [inferred] if inferred else []
        if len(known) > 1 and self._to_examples:
            self._stages.append(Decode())  # The files' own types may give a feature two kinds.
        schema = types.merged(known) if known else types.record_of({})
        return _with_partitions(schema, partitions, input.holds_examples)

    def _fits_input(self) -> bool:
        return not self._input.holds_examples or self._to_table or self._columns.needs_types

    def _declared_types(self) -> list[Schema]:
        input = self._input
        if not (self._to_table or self._to_examples or self._columns):
            return []
        if (
            input.formats == {"avro"} == {self._target.format}
            and input.headers
            and not self._wanted
        ):
            input.require_one_schema()
        distinct: list[Schema] = []
        for header in input.headers:
            distinct += [header.schema] if header.schema not in distinct else []
        return [types.table_type(schema, self._limits) for schema in distinct]

    def _csv_type(self) -> list[Schema]:
        if "csv" not in self._input.formats:
            return []
        schema = self._csv.schema(self._input, self._notices)
        self._read_options = self._read_options._replace(schema=schema)
        return [schema]

    def _check_names(self, schema: Schema, partitions: Partitions | None) -> NameWatch | None:
        if not self._columns.wanted():
            return None
        if schema:
            if schema != types.record_of({}):
                check_against(schema, self._columns)
            return None
        watch = NameWatch(self._columns, list(partitions.kinds) if partitions else [])
        if not self._typing.live and all(i.size is not None for i in self._dataset.inputs):
            watch.search(self._dataset, self._read_options)
        return watch

    def _project(self, schema: Schema) -> None:
        """Parquet can leave unread the columns that nothing uses."""
        columns, reads = self._columns, self._typing.reads
        if self._input.formats != {"parquet"} or self._given:
            return
        if (columns.fields or columns.drops) and not types.is_sequence(schema):
            named = [*reads, *(name for name in columns.wanted() if name not in columns.drops)]
            used = {
                name: type_
                for name, type_ in types.columns_of(schema).items()
                if columns.uses(name) or any(f"{n}/".startswith(f"{name}/") for n in named)
            }
            self._read_options = self._read_options._replace(schema=types.record_of(used))

    def _list_lengths(self, partitions: Partitions | None) -> dict[str, set[int]]:
        lengths = self._input.profile.list_lengths() if self._input.profile else {}
        if partitions and self._input.holds_examples:
            lengths = {key: {1} for key in partitions.kinds} | lengths
        return lengths | _contract_lengths(self._given)

    def _list_types(self, schema: Schema) -> None:
        input = self._input
        if not input.profile or input.holds_examples or self._opaque or input.formats <= DECLARING:
            return
        if self._to_examples and not self._wanted:
            layout = Layout(schema)
            leaves = (layout.features | layout.feature_lists).items()
            listed = [f"{name}: {KIND_NAMES[leaf.kind]}" for name, leaf in leaves if name]
        else:
            listed = [f"{n}: {types.described(t)}" for n, t in types.columns_of(schema).items()]
        if listed:
            more = [f"and {len(listed) - _TYPES_LISTED:,} more"] * (len(listed) > _TYPES_LISTED)
            self._notices.note(f"inferred types: {', '.join(listed[:_TYPES_LISTED] + more)}")

    def _output_type(self, schema: Schema, lengths: dict[str, set[int]], changed: bool) -> Schema:
        wanted, to = self._wanted, self._target.format
        if isinstance(wanted, AvroSchemaFile):
            schema = types.table_type(wanted.schema, self._limits)
            self._stages.append(Conform(schema, given=True))
            return wanted.schema if to == "avro" else self._as_table(schema)
        if wanted:
            fit = Fit(extended(wanted, schema) if wanted.extra_features else wanted, checks=True)
            self._stages.append(fit)
            schema, lengths = fit.schema(), _contract_lengths(wanted)
        schema = self._unwrapped(
            schema, lengths, features=bool(wanted) or self._input.holds_examples
        )
        if to == "avro":
            if (
                self._input.formats == {"avro"}
                and self._input.headers
                and not (changed or self._stages)
            ):
                return self._read_options.schema or self._input.headers[0].schema
            if not (self._input.formats <= DECLARING or self._is_typed(schema)):
                self._stages.append(Conform(schema, given=False))
        return self._as_table(schema) if self._to_table or self._to_examples else None

    def _is_typed(self, schema: Schema) -> bool:
        """Whether the rows are Examples that are already of the type that was found in them."""
        profile = self._input.profile
        if self._stages or not profile or not self._input.holds_examples:
            return False
        return not types.is_sequence(schema) and profile.has_one_kind_each()

    def _unwrapped(self, schema: Schema, lengths: dict[str, set[int]], features: bool) -> Schema:
        if self._typing.unwrap:
            names = frozenset(name for name, seen in lengths.items() if 2 not in seen)
        else:
            plain = features and self._target.format == "csv"
            names = frozenset(name for name, seen in lengths.items() if plain and seen == {1})
        if not self._to_table:
            self._target = self._target._replace(style=self._target.style._replace(unwrap=names))
        elif names:
            steps = Steps([Unwrap(names)], [])
            self._stages.append(steps)
            return steps.plan(schema)
        return schema

    def _as_table(self, schema: Schema) -> Schema:
        """CSV and Parquet need columns, so any other record becomes one."""
        if self._target.format not in ("csv", "parquet") or types.kind_of(schema) == "record":
            return schema
        if types.kind_of(schema) in ("string", "bytes"):
            self._stages.append(Wrap(types.PAYLOAD_FIELD))
            return _payload_type(schema)
        if types.columns_of(schema):  # Objects among other things, which are the misfits.
            schema = next(b for b in types.branches(schema) if types.kind_of(b) == "record")
            self._stages.append(Conform(schema, given=False))
            return schema
        self._stages.append(Wrap("value"))
        return types.record_of({"value": schema})

    def _carried_over(self, target: WriteOptions) -> WriteOptions:
        """What the output keeps of the input: payloads' type, or a file's codec and metadata."""
        input = self._input
        if target.format in PAYLOAD_FORMATS and self._stages and not target.encoder:
            frames = None if self._to_examples else input.frames
            return target._replace(encoder=frames.decoder) if frames else target
        if input.formats != {target.format} or target.format not in DECLARING or not input.headers:
            return target
        first = input.headers[0]
        agree = target.format == "avro" or all(h.metadata == first.metadata for h in input.headers)
        return target._replace(
            codec=target.codec or first.codec, metadata=first.metadata if agree else None
        )


def _payload_type(schema: Schema) -> Schema:
    return types.record_of({types.PAYLOAD_FIELD: schema}) | {types.PAYLOAD: "tfrecord"}


def _with_partitions(
    schema: Schema, partitions: Partitions | None, features: bool = False
) -> Schema:
    return partitions.plan(schema, features) if partitions else schema


def _contract_lengths(schema: Contract | AvroSchemaFile | None) -> dict[str, set[int]]:
    rules = schema.features if isinstance(schema, Contract) else {}
    return {
        name: {min(rule.min_length, 2), min(2 if rule.max_length is None else rule.max_length, 2)}
        for name, rule in rules.items()
    }
