"""The contract: what each feature of a dataset must be. Version 1 of its file format."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from typing import Any, NamedTuple

from tfr_cli.engine.quantities import CountRange
from tfr_cli.errors import Place, Problem, UsageError, near_miss
from tfr_cli.model.values import Schema, jsonable
from tfr_cli.storage.paths import failure

VERSION = 1
KINDS = (None, "bytes", "float", "int64")  # By their numbers on the wire.
DECODERS = ("example", "sequence-example", "json", "pickle", "event", "proto")
# `avro` is what `tfr schema` says of an Avro file's header. It binds nothing.
_KEYS = (
    "version", "decoder", "extra_features", "records", "checks", "features", "feature_lists", "avro"
)  # fmt: skip
_RULE_KEYS = (
    "type", "length", "required", "min", "max", "values", "finite",
    "unique", "presence", "values_share", "max_drift", "image",
)  # fmt: skip


class ImageRule(NamedTuple):
    kinds: tuple[str, ...] = ()  # None named: any kind of image.
    decodes: bool = False

    def as_json(self) -> dict[str, Any]:
        return ({"kinds": list(self.kinds)} if self.kinds else {}) | {"decodes": self.decodes}


class FeatureRule(NamedTuple):
    """For a feature list, all but `required` and the steps apply to each step."""

    type: str | None = None  # None: the feature never has a kind.
    min_length: int = 0
    max_length: int | None = None
    required: bool = False
    min: int | float | None = None
    max: int | float | None = None
    values: tuple[int | float | bytes, ...] | None = None
    finite: bool | None = None  # Unless it is stated, a range shuts out NaN.
    min_steps: int = 0
    max_steps: int | None = None
    image: ImageRule | None = None
    # These hold over the whole dataset.
    unique: bool = False
    presence: float | None = None  # The least share of records that have it.
    values_share: float | None = None  # The least share of values that are in `values`.
    max_drift: float | None = None  # For `tfr drift` alone.
    # Only a TFDV schema can say these.
    min_present: int = 0  # The least number of records that have it.
    never_nan: bool = False


class Contract(NamedTuple):
    decoder: str
    features: dict[str, FeatureRule]
    feature_lists: dict[str, FeatureRule]
    extra_features: bool = False
    records: CountRange | None = None
    checks: tuple[str, ...] = ()
    # Only a TFDV schema has these.
    only_extras: frozenset[str] | None = None  # With `extra_features`: just these are allowed.
    warning: Problem | None = None  # Of the constraints that are not checked.

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "version": VERSION,
            "decoder": self.decoder,
            "extra_features": self.extra_features,
        }
        if self.records:
            document["records"] = bounds_as_json(*self.records)
        if self.checks:
            document["checks"] = list(self.checks)
        document["features"] = {name: _rule_as_json(rule) for name, rule in self.features.items()}
        if self.feature_lists or self.decoder == "sequence-example":
            lists = self.feature_lists.items()
            document["feature_lists"] = {name: _rule_as_json(rule) for name, rule in lists}
        return document


class AvroSchemaFile(NamedTuple):
    schema: Schema


def bounds_as_json(low: int, high: int | None) -> Any:
    return low if low == high else {"min": low} if high is None else {"min": low, "max": high}


def _rule_as_json(rule: FeatureRule) -> dict[str, Any]:
    document: dict[str, Any] = {"type": rule.type}
    if rule.type:
        document["length"] = bounds_as_json(rule.min_length, rule.max_length)
    if rule.min_steps or rule.max_steps is not None:
        document["steps"] = bounds_as_json(rule.min_steps, rule.max_steps)
    document["required"] = rule.required
    values = None if rule.values is None else jsonable(list(rule.values))
    more = {
        "min": rule.min,
        "max": rule.max,
        "values": values,
        "finite": rule.finite,
        "image": rule.image and rule.image.as_json(),
        "unique": rule.unique or None,
        "presence": rule.presence,
        "values_share": rule.values_share,
        "max_drift": rule.max_drift,
    }
    return document | {key: value for key, value in more.items() if value is not None}


def load_schema(path: str) -> Contract | AvroSchemaFile:
    """The contract or the Avro schema in a file. A mistake in it is a UsageError."""
    try:
        with open(path, "rb") as file:
            text = file.read()
    except OSError as error:
        raise failure(error, "read", path) from error
    reader = _ContractReader(path)
    document = None if path.lower().endswith(".avsc") else reader.parse(text)
    if isinstance(document, dict) and ("type" not in document or "features" in document):
        return reader.contract(document)
    from tfr_cli.model.avro_schema.documents import load_avsc

    return AvroSchemaFile(load_avsc(text, path))


class _ContractReader:
    """Names each mistake by its key."""

    def __init__(self, path: str) -> None:
        self._path = path

    def _mistake(self, key: str, cause: str, hint: str = "") -> UsageError:
        hint = hint or "Correct it, or start from the output of `tfr schema --json`."
        return UsageError(f"{key} {cause}", hint, Place(self._path))

    def _expect(self, holds: bool, key: str, value: Any, wanted: str) -> None:
        if not holds:
            raise self._mistake(
                key, f"must be {wanted}, not {json.dumps(value, ensure_ascii=False)[:80]}"
            )

    def parse(self, text: bytes) -> Any:
        def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            seen: dict[str, Any] = {}
            for key, value in pairs:
                if key in seen:
                    raise self._mistake(f"the key '{key}'", "is given twice")
                seen[key] = value
            return seen

        try:
            return json.loads(text, object_pairs_hook=without_repeats)
        except (ValueError, RecursionError) as error:
            raise self._mistake("the schema", f"is not valid JSON: {error}") from None

    def _object(self, value: Any, key: str, known: tuple[str, ...] | None = None) -> dict[str, Any]:
        self._expect(isinstance(value, dict), key, value, "an object")
        for name in value if known else ():
            if known and name not in known:
                meant = near_miss(name, known)
                hint = f"Did you mean '{meant}'?" if meant else f"The keys are {', '.join(known)}."
                raise self._mistake(f"{key}.{name}".lstrip("."), "is not a key of a contract", hint)
        return dict(value)

    def _flag(self, holder: dict[str, Any], name: str, key: str) -> bool:
        value = holder.get(name, False)
        self._expect(isinstance(value, bool), f"{key}.{name}".lstrip("."), value, "true or false")
        return bool(value)

    def contract(self, document: dict[str, Any]) -> Contract:
        version = document.get("version", VERSION)
        self._expect(type(version) is int and version == VERSION, "version", version, "1")
        self._object(document, "", _KEYS)
        if "features" not in document and "feature_lists" not in document:
            raise self._mistake("features", "is missing")
        usual = "sequence-example" if "feature_lists" in document else "example"
        decoder = document.get("decoder", usual)
        self._expect(decoder in DECODERS, "decoder", decoder, f"one of {', '.join(DECODERS)}")
        if document.get("feature_lists") and decoder == "example":
            raise self._mistake("feature_lists", 'needs "decoder": "sequence-example"')
        features, lists = (
            {
                name: self._rule(rule, f"{key}.{name}", key == "feature_lists")
                for name, rule in self._object(document.get(key, {}), key).items()
            }
            for key in ("features", "feature_lists")
        )
        return Contract(
            decoder,
            features,
            lists,
            self._flag(document, "extra_features", ""),
            self._bounds(document["records"], "records") if "records" in document else None,
            self._texts(document.get("checks", []), "checks"),
        )

    def _texts(self, value: Any, key: str) -> tuple[str, ...]:
        holds = isinstance(value, list) and all(isinstance(item, str) for item in value)
        self._expect(holds, key, value, "a list of strings")
        return tuple(dict.fromkeys(value))

    def _share(self, holder: dict[str, Any], name: str, key: str) -> float | None:
        if name not in holder:
            return None
        value = holder[name]
        holds = _is_number(value) and 0 <= value <= 1
        self._expect(holds, f"{key}.{name}", value, "a share from 0 to 1")
        return float(value)

    def _image(self, value: Any, kind: str | None, key: str) -> ImageRule:
        from tfr_cli.model.blobs import IMAGE_KINDS

        if kind != "bytes":
            raise self._mistake(key, "applies only to bytes features")
        image = self._object(value, key, ImageRule._fields)
        kinds = self._texts(image.get("kinds", []), f"{key}.kinds")
        for name in kinds:
            self._expect(name in IMAGE_KINDS, f"{key}.kinds", name, f"of {', '.join(IMAGE_KINDS)}")
        return ImageRule(kinds, self._flag(image, "decodes", key))

    def _rule(self, value: Any, key: str, is_list: bool) -> FeatureRule:
        if key != key.encode(errors="replace").decode():
            raise self._mistake(
                ascii(key), "has half of a surrogate pair, which no feature's name can"
            )
        rule = self._object(value, key, (*_RULE_KEYS, "steps") if is_list else _RULE_KEYS)
        if "type" not in rule:
            raise self._mistake(f"{key}.type", "is missing")
        kind = rule["type"]
        wanted = '"int64", "float", "bytes" or null'
        self._expect(kind in KINDS, f"{key}.type", kind, wanted)
        for name in ("min", "max"):
            if name in rule:
                if kind not in ("int64", "float"):
                    raise self._mistake(f"{key}.{name}", "applies only to int64 and float features")
                self._expect(_is_number(rule[name]), f"{key}.{name}", rule[name], "a number")
        if rule.get("min", -math.inf) > rule.get("max", math.inf):
            raise self._mistake(f"{key}.min", "is greater than max")
        if kind == "int64" and rule.get("min", 0) >= 2**63:
            raise self._mistake(f"{key}.min", "is greater than any int64")
        if kind == "int64" and rule.get("max", 0) < -(2**63):
            raise self._mistake(f"{key}.max", "is less than any int64")
        if "values_share" in rule and "values" not in rule:
            raise self._mistake(f"{key}.values_share", "needs `values` beside it")
        return FeatureRule(
            kind,
            *self._bounds(rule.get("length", {}), f"{key}.length"),
            self._flag(rule, "required", key),
            rule.get("min"),
            rule.get("max"),
            self._values(rule["values"], kind, f"{key}.values") if "values" in rule else None,
            self._flag(rule, "finite", key) if "finite" in rule else None,
            *self._bounds(rule.get("steps", {}), f"{key}.steps"),
            self._image(rule["image"], kind, f"{key}.image") if "image" in rule else None,
            self._flag(rule, "unique", key),
            self._share(rule, "presence", key),
            self._share(rule, "values_share", key),
            self._share(rule, "max_drift", key),
        )

    def _bounds(self, value: Any, key: str) -> CountRange:
        def count(number: Any, at: str, wanted: str) -> int:
            self._expect(type(number) is int and 0 <= number < 2**63, at, number, wanted)
            return int(number)

        if not isinstance(value, dict):
            exact = count(value, key, 'a count, or {"min": …, "max": …}')
            return CountRange(exact, exact)
        bounds = self._object(value, key, ("min", "max"))
        low = count(bounds.get("min", 0), f"{key}.min", "a count")
        high = None if bounds.get("max") is None else count(bounds["max"], f"{key}.max", "a count")
        if high is not None and low > high:
            raise self._mistake(f"{key}.min", "is greater than max")
        return CountRange(low, high)

    def _values(self, values: Any, kind: str | None, key: str) -> tuple[int | float | bytes, ...]:
        self._expect(isinstance(values, list), key, values, "a list")
        return tuple(self._value(value, kind, f"{key}[{at}]") for at, value in enumerate(values))

    def _value(self, value: Any, kind: str | None, key: str) -> int | float | bytes:
        """One allowed value, in any of the forms that `cat` prints."""
        from base64 import b64decode

        with suppress(ValueError, TypeError, OverflowError):
            if kind == "bytes" and isinstance(value, str):
                return value.encode()
            if kind == "bytes" and isinstance(value, dict) and list(value) == ["base64"]:
                return b64decode(value["base64"], validate=True)
            if kind == "int64" and type(value) in (int, str) and -(2**63) <= int(value) < 2**63:
                return int(value)
            if kind == "float" and (_is_number(value) or value in ("NaN", "Infinity", "-Infinity")):
                return float(value)
        raise self._mistake(key, f"is not of type {kind or 'null'}: {json.dumps(value)[:80]}")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
