"""Describes a dataset's features, from all its records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tfr_cli.contracts.contract import KINDS, Contract
from tfr_cli.contracts.profile import FeatureProfile, Profile
from tfr_cli.engine.accumulator import Accumulator
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.selection.tally import WHERE
from tfr_cli.engine.units import Scan
from tfr_cli.errors import DataError, Notices, Problem, error_for
from tfr_cli.formats import FORMATS
from tfr_cli.model.values import Schema, jsonable
from tfr_cli.operations.suggestions import suggest_decoder

if TYPE_CHECKING:
    from tfr_cli.conversion.where import Where


class AvroHeader(NamedTuple):
    schema: Schema
    codec: str
    metadata: dict[str, bytes]
    paths: list[str]  # Of the files that have it.

    def as_json(self) -> dict[str, Any]:
        return {"schema": self.schema, "codec": self.codec, "metadata": jsonable(self.metadata)}


class Description(NamedTuple):
    paths: list[str]
    formats: list[str]
    records: int
    profile: Profile
    avro: list[AvroHeader]  # Each that is distinct.
    tightened: Contract | None = None

    def features(self) -> Iterator[tuple[tuple[str, bool], FeatureProfile]]:
        """Each with its name, and whether it is a feature list."""
        for is_list, section in enumerate((self.profile.features, self.profile.feature_lists)):
            yield from (((name, bool(is_list)), section[name]) for name in sorted(section))

    def contract(self) -> Contract:
        return self.tightened or self.profile.contract()

    def contract_json(self) -> dict[str, Any]:
        document = self.contract().as_json()
        return document | {"avro": self.avro[0].as_json()} if self.avro else document

    def tensorflow_spec(self) -> list[str]:
        from tfr_cli.contracts.parse_specs import tensorflow_spec

        mixed = {key for key, feature in self.features() if len(feature.typed) > 1}
        self._require_features(len(mixed))
        return tensorflow_spec(self.profile.contract(), mixed)

    def tfdv_schema(self) -> list[str]:
        from tfr_cli.contracts.tfdv.writing import pbtxt_lines

        self._require_features()
        return pbtxt_lines(self.contract())

    def spark_schema(self) -> dict[str, Any]:
        from tfr_cli.contracts.parse_specs import spark_schema

        self._require_features()
        binary = {key for key, feature in self.features() if not feature.text}
        return spark_schema(self.profile.contract(), binary)

    def _require_features(self, unusable: int = 0) -> None:
        if len(self.profile.features) + len(self.profile.feature_lists) == unusable:
            cause = "no feature of one kind" if unusable else "no features"
            message = f"the records have {cause}, so there is nothing to parse"
            raise DataError(message, "See them with `tfr cat`.", code="schema")


def describe(dataset: Dataset, where: Sequence[str] = ()) -> Description:
    """Damage raises, since a part of the records would pass for all."""
    suggest_decoder(dataset)
    formats, limits = list(dict.fromkeys(dataset.formats())), dataset.options.limits
    avro = _avro_headers(dataset)
    profile, make = Profile(limits), None
    if not _all_avro(dataset) or any(_has_fields(header.schema) for header in avro):
        make = partial(Profile, limits, _type_for_profile(dataset))
    scan, chooser = _scan(dataset, make, where)
    records = 0
    with ProblemPolicy(dataset.job.notices, skip_corrupt=False, strict=False) as policy:
        for file in dataset.scan(scan, profile if make else None):
            records += file.records
            # Warnings first, since one may explain an error.
            for problem, _ in sorted(file.problems, key=lambda p: p.problem.severity == "error"):
                if not _is_remark(problem, file.format):
                    raise error_for(problem)
                policy.warn(problem)
    if chooser:
        chooser.finish(dataset.job.notices, records)
    elif not records:
        dataset.job.notices.warn("there are no records, so no feature is known")
    paths = [input.path for input in dataset.inputs]
    description = Description(paths, formats, records, profile, avro)
    _warn_of_conflicts(description, dataset.job.notices)
    return description


def describe_tightly(dataset: Dataset, where: Sequence[str] = ()) -> Description:
    """The values take a second pass, which needs the types from the first."""
    from tfr_cli.contracts.tightening import Tightening

    dataset.rewindable()
    description = describe(dataset, where)
    if not (description.profile.features or description.profile.feature_lists):
        return description
    make = partial(Tightening, description.contract(), dataset.options.limits)
    total, scan = make(), _scan(dataset, make, where)[0]
    for file in dataset.scan(scan, total):
        for problem, _ in file.problems:
            if problem.code in ("unreadable", "limit"):
                raise error_for(problem)
    return description._replace(tightened=total.contract())


def _scan(
    dataset: Dataset, make: Callable[[], Accumulator] | None, where: Sequence[str]
) -> tuple[Scan, Where | None]:
    if not where:
        return Scan(dataset.options, make), None
    from tfr_cli.conversion.where import where_in_units

    chooser, options = where_in_units(where, dataset)
    return Scan(options, make, choose=chooser.chosen), chooser


def _is_remark(problem: Problem, format: str | None) -> bool:
    """A sound value that no feature can hold leaves the rest of the description true."""
    if problem.topic == WHERE:
        return False
    if problem.code != "schema" or not problem.place or problem.place.record is None:
        return problem.severity == "warning"
    from tfr_cli.contracts.as_examples import NO_FEATURES

    return problem.topic != NO_FEATURES or bool(format and FORMATS[format].uses_avro_schema)


def _has_fields(schema: Schema) -> bool:
    from tfr_cli.model.avro_schema.documents import expanded
    from tfr_cli.model.types import branches, holds_payloads, kind_of

    kinds = set(map(kind_of, branches(expanded(schema))))
    return not holds_payloads(schema) and not kinds.isdisjoint({"record", "map"})


def _type_for_profile(dataset: Dataset) -> Schema | None:
    undeclared = [form for form in dataset.distinct_formats() if not form.declares_schema]
    if all(form.holds_payloads for form in undeclared):
        first = dataset.first_batch() if undeclared else None
        frames = first.as_frames() if first else None
        if not frames or frames.holds_examples:
            return None
        from tfr_cli.contracts.as_examples import require_features

        require_features(frames)
    from tfr_cli.conversion.planning.source_types import inferred_type

    return inferred_type(dataset, dataset.job.notices)


def _all_avro(dataset: Dataset) -> bool:
    return {form.uses_avro_schema for form in dataset.distinct_formats()} == {True}


def _avro_headers(dataset: Dataset) -> list[AvroHeader]:
    if not any(form.uses_avro_schema for form in dataset.distinct_formats()):
        return []
    headers: dict[str, AvroHeader] = {}
    for reader in dataset.readers():
        if FORMATS[reader.source.format].uses_avro_schema:
            header = AvroHeader(
                reader.schema or "null", reader.codec or "null", reader.metadata or {}, []
            )
            key = repr((header.schema, header.codec, sorted(header.metadata.items())))
            headers.setdefault(key, header).paths.append(reader.source.input.path)
    return list(headers.values())


def _warn_of_conflicts(description: Description, notices: Notices) -> None:
    for (name, is_list), feature in description.features():
        for kind in feature.typed[1:]:
            usual, odd = feature.kinds[feature.typed[0]], feature.kinds[kind]
            notices.warn(
                f"{description.profile.place(odd.first)}: '{name}' is {KINDS[kind]} here and in "
                f"{odd.total:,} of {usual.total + odd.total:,} {'steps' if is_list else 'records'}"
                f". The contract takes the commonest kind, {KINDS[feature.typed[0]]}, and so "
                "fails on this data."
            )
    _warn_of_other_schemas(description.avro, notices)


def _warn_of_other_schemas(headers: list[AvroHeader], notices: Notices) -> None:
    for header in _other_schemas(headers):
        first = headers[0].paths[0]
        notices.warn(f"{header.paths[0]}: its Avro schema differs from that of {first}")


def _other_schemas(headers: list[AvroHeader]) -> list[AvroHeader]:
    """One header for each schema that is not the first's."""
    if len(headers) < 2:
        return []
    from tfr_cli.model.avro_schema.documents import same_schema

    distinct = {repr(header.schema): header for header in reversed(headers)}.values()
    return [one for one in reversed(distinct) if not same_schema(headers[0].schema, one.schema)]


def avro_schema(dataset: Dataset, where: Sequence[str] = ()) -> Schema:
    """Avro files' own; or else the one that `convert` would write. Its names are legal."""
    from tfr_cli.formats.avro.names import legalised

    if where:
        from tfr_cli.engine.settings import Settings
        from tfr_cli.operations.count import count_chosen

        dataset.rewindable()
        count_chosen(dataset, Settings(where=where))  # For its errors and warnings.
        dataset.job.notices.note("`tfr convert` writes this schema whichever records --where keeps")
    if not _all_avro(dataset):
        return legalised(_converted_type(dataset))
    _require_headers(dataset)
    headers = _avro_headers(dataset)
    _warn_of_other_schemas(headers, dataset.job.notices)
    if not headers:
        raise DataError("the files have no Avro header", "Check them with `tfr validate`.")
    if not (others := _other_schemas(headers)):
        return legalised(headers[0].schema)
    from tfr_cli.model.types import merged, table_type

    dataset.job.notices.note("this is a schema that holds the rows of all the files")
    limits = dataset.options.limits
    return legalised(merged(table_type(one.schema, limits) for one in (headers[0], *others)))


def _converted_type(dataset: Dataset) -> Schema:
    from tfr_cli.conversion.planning.source_types import source_type_of
    from tfr_cli.operations.count import count

    dataset.rewindable()
    if all(form.declares_schema for form in dataset.distinct_formats()):
        _require_headers(dataset)
    elif (first := dataset.first_batch()) and first.as_example_frames():
        describe(dataset)  # For its errors and warnings.
    else:
        count(dataset)
    return source_type_of(dataset, as_table=True).records.schema or "null"


def _require_headers(dataset: Dataset) -> None:
    """Raises for a file whose declared schema cannot be read. No row is read."""
    for input in dataset.inputs:
        with dataset.reader(input, dataset.options, last=False):
            pass
