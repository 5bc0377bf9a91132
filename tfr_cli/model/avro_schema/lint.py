"""Checks an `.avsc` file for all that Java, Spark or fastavro would refuse or ignore."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfr_cli.errors import near_miss
from tfr_cli.model.avro_schema.graph import (
    LOGICAL_STORAGE,
    NAMED,
    PRIMITIVES,
    UNKNOWN,
    AvroField,
    AvroType,
    ParsedSchema,
    SchemaError,
    below,
    is_legal,
    where,
)
from tfr_cli.model.avro_schema.json_values import encoded_default
from tfr_cli.model.avro_schema.references import (
    Library,
    definitions,
    filled_in,
    out_of_envelope,
    without_comments,
)
from tfr_cli.model.schema import AvroJson

_LEGAL_NAMES = "Use only letters, digits and underscores, and do not start with a digit."
_FIELD_KEYS = ("name", "type", "default", "aliases", "order", "doc")
_TYPE_KEYS = ("name", "namespace", "type", "aliases", "doc", "default", "logicalType")
_PART_KEYS = ("fields", "symbols", "items", "values", "size")
_ORDERS = ("ascending", "descending", "ignore")
_VALID_LOGICAL = {
    "decimal": "A decimal is bytes or a fixed, with a precision of 1 or more that the fixed can "
    "hold, and a scale from 0 up to that.",
    "uuid": "A uuid is a string, or a fixed of 16 bytes.",
    "duration": "A duration is a fixed of 12 bytes.",
}


class Fault(NamedTuple):
    """Something wrong with a schema."""

    path: str  # Of the field. Empty at the top level.
    message: str
    hint: str
    is_error: bool = True  # Otherwise only some readers mind, or it may be meant.
    stops_tfr: bool = False  # Even tfr cannot use the schema.


class Linted(NamedTuple):
    """A schema file with its references filled in, and its faults."""

    parsed: ParsedSchema | None  # None if it is not even JSON.
    faults: list[Fault]


def lint(text: bytes, path: str, schema_path: Sequence[str] = ()) -> Linted:
    library, text = Library(path, schema_path), out_of_envelope(text)
    faults: list[Fault] = []
    try:
        parsed = _Linter(filled_in(_json_of(text, faults), library), library, faults)
    except ValueError as error:
        fault = Fault("", f"it is not JSON ({error})", "Correct it there.", stops_tfr=True)
        return Linted(None, [fault])
    except RecursionError:
        return Linted(None, [Fault("", "it is nested too deeply", "Flatten it.", stops_tfr=True)])
    return Linted(parsed, list(dict.fromkeys(faults)))


def _json_of(text: bytes, faults: list[Fault]) -> Any:
    def constant(word: str) -> float:
        message = f"it holds a bare {word}, which is not JSON, and Java refuses it"
        faults.append(Fault("", message, f'Write "{word}".', is_error=False))
        return float(word)

    def keys_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = dict(pairs)
        for key in _repeated([key for key, _ in pairs]):
            owner = f"'{keys['name']}'" if "name" in keys else "an object"
            message = f"{owner} has the key '{key}' twice, and only the last counts"
            faults.append(Fault("", message, "Remove one.", is_error=False))
        return keys

    plain = without_comments(text)
    if plain != text.decode(json.detect_encoding(text), "surrogatepass"):
        message = "it has comments, which are not JSON: Java takes them, and fastavro does not"
        faults.append(Fault("", message, 'Put the text under a "doc" key.', is_error=False))
    return json.loads(plain, parse_constant=constant, object_pairs_hook=keys_once)


def _repeated(names: list[Any]) -> list[str]:
    counts = Counter(name for name in names if isinstance(name, str))
    return [name for name in counts if counts[name] > 1]


class _Linter(ParsedSchema):
    """The parser, which here goes on past each mistake, and looks for more kinds of them."""

    def __init__(self, document: AvroJson, library: Library, faults: list[Fault]) -> None:
        self._library, self._faults = library, faults
        self._later = {one.name for one in definitions(document, "")}
        self._fields: list[tuple[str, AvroField]] = []
        self._order: dict[str, int] = {}  # Of the paths, as the file has them.
        super().__init__(document)
        for path, message, hint in self.flaws:
            self._stop(path, message, hint)
        for path, field in self._fields:  # Only now is a recursive type whole.
            self._check_default(field, path)
        faults.sort(key=lambda fault: self._order.get(fault.path, 0))

    def _stop(self, path: str, message: str, hint: str) -> AvroType:
        self._faults.append(Fault(path, message, hint, stops_tfr=True))
        return AvroType(UNKNOWN)

    def _error(self, path: str, fault: str, hint: str) -> None:
        self._faults.append(Fault(path, f"{where(path)} {fault}", hint))

    def _warn(self, path: str, fault: str, hint: str) -> None:
        self._faults.append(Fault(path, f"{where(path)} {fault}", hint, is_error=False))

    def _parse(self, schema: AvroJson, namespace: str, path: str) -> AvroType:
        self._order.setdefault(path, len(self._order))
        try:
            made = super()._parse(schema, namespace, path)
        except SchemaError as error:
            return self._stop(path, str(error), "Correct the schema.")
        if made.json is schema:
            self._check_type(made, path)
        elif isinstance(schema, dict) and made.name and isinstance(schema["type"], str):
            fault = 'names its type inside {"type": …}, which fastavro refuses'
            self._warn(path, fault, f'Write only "{schema["type"]}".')
        return made

    def _look_up(self, name: str, namespace: str, path: str) -> AvroType:
        meanings = (f"{namespace}.{name}", name)
        if any(meaning in self._named for meaning in meanings):
            return super()._look_up(name, namespace, path)
        if self._later.intersection(meanings):
            message = f"{where(path)} uses the type '{name}' before its definition"
            return self._stop(path, message, "Move the definition to the first use.")
        for files in filter(None, map(self._library.ambiguous.get, meanings)):
            message = f"{where(path)} has the type '{name}', on which {' and '.join(files)} differ"
            return self._stop(path, message, "Keep one definition, in a file named after the type.")
        known = [*self._named, *self._library.names]
        elsewhere = (one for one in known if one.split(".")[-1] == name.split(".")[-1])
        meant = next(elsewhere, None) or near_miss(name, [*PRIMITIVES, *known])
        guess = f" (did you mean '{meant}'?)" if meant else ""
        message = f"{where(path)} has the unknown type '{name}'{guess}"
        return self._stop(path, message, self._hint_for_unknown(name))

    def _hint_for_unknown(self, name: str) -> str:
        if name in (*NAMED, "array", "map"):
            return f'Make the type an object that holds its parts: "type": {{"type": "{name}", …}}.'
        if name in LOGICAL_STORAGE:
            return f'Write {{"type": "{LOGICAL_STORAGE[name][0]}", "logicalType": "{name}"}}.'
        hint = "Define it here, in an .avsc file beside this one, or under --schema-path DIR."
        unread = self._library.unread
        return f"{hint} {unread[0]} could not be read as JSON." if unread else hint

    def _union(self, branches: list[AvroJson], namespace: str, path: str) -> AvroType:
        union = super()._union(branches, namespace, path)
        if not branches:
            self._warn(path, "is an empty union, which no value fits", "Give it a branch.")
        return union

    def _add_fields(self, record: AvroType, fields: list[Any], path: str) -> None:
        usable: dict[str, Any] = {}
        for field in fields:
            name = field.get("name") if isinstance(field, dict) else None
            if not isinstance(name, str):
                self._stop(path, f"{where(path)} has a field with no name", 'Give it a "name".')
            elif name in usable:
                message = f"{where(path)} has the field '{name}' twice"
                self._stop(below(path, name), message, "Rename or remove one.")
            else:
                usable[name] = field
        super()._add_fields(record, list(usable.values()), path)
        folded = _repeated([name.lower() for name in usable])
        for field in record.fields:
            own_path = below(path, field.label)
            self._fields.append((own_path, field))
            self._check_field(field, own_path)
            if field.name.lower() in folded and not field.name.islower():
                fault = "differs from another only in case, which Spark cannot tell apart"
                self._warn(own_path, fault, "Rename one.")

    def _check_field(self, field: AvroField, path: str) -> None:
        if not is_legal(field.name):
            self._error(path, f"has the illegal name '{field.name}'", _LEGAL_NAMES)
        logical = field.json.get("logicalType")
        if logical and logical not in (one.logical for one in (field.type, *field.type.children)):
            inner = f'{{"type": …, "logicalType": {json.dumps(logical)}}}'
            fault = "has its logicalType on the field, where every reader ignores it"
            self._error(path, fault, f'Move it into the type: "type": {inner}.')
        if str(field.json.get("order", _ORDERS[0])).lower() not in _ORDERS:
            self._error(path, "has an invalid order", f"Give one of: {', '.join(_ORDERS)}.")
        self._check_keys(field.json, _FIELD_KEYS, path)

    def _check_type(self, type_: AvroType, path: str) -> None:
        if type_.name and not all(map(is_legal, type_.name.split("."))):
            self._error(path, f"has the illegal type name '{type_.name}'", _LEGAL_NAMES)
        if type_.name in PRIMITIVES:
            self._error(path, f"names a {type_.kind} '{type_.name}', as a primitive", "Rename it.")
        if not isinstance(type_.json.get("namespace") or "", str):
            self._error(path, "has a namespace that is not text", 'Write it as "com.example".')
        for symbol in type_.symbols:
            if not is_legal(symbol):
                self._error(path, f"has the illegal symbol '{symbol}'", _LEGAL_NAMES)
        if "default" in type_.json and type_.kind == "enum":
            if type_.json["default"] not in type_.symbols:
                self._error(path, "has an enum default that is not a symbol", "Give one of them.")
        elif type_.json.get("default") not in (None, [], {}):
            fault = "has a default inside its type, where every reader ignores it"
            self._warn(path, fault, "Move it to the field.")
        if "logicalType" in type_.json and not type_.logical:
            self._check_logical(type_, path)
        known = (*_TYPE_KEYS, "precision", "scale") if type_.logical == "decimal" else _TYPE_KEYS
        self._check_keys(type_.json, known, path)

    def _check_logical(self, type_: AvroType, path: str) -> None:
        logical = str(type_.json["logicalType"])
        if logical in LOGICAL_STORAGE:
            stored = f'A {logical} is stored as "type": "{LOGICAL_STORAGE[logical][0]}".'
            fault = f"is not a valid {logical}, so its logicalType is ignored or refused"
            self._error(path, fault, _VALID_LOGICAL.get(logical, stored))
            return
        # Avro lets anyone add a logical type, so only a slip of the pen is an error.
        meant = near_miss(logical, LOGICAL_STORAGE)
        fault = f"has the unknown logicalType '{logical}', and is read as plain {type_.kind}"
        if meant:
            self._error(path, fault, f"Did you mean '{meant}'?")
        else:
            self._warn(path, fault, "Only a reader that was taught it will use it.")

    def _check_keys(self, keys: dict[str, Any], known: Sequence[str], path: str) -> None:
        aliases = keys.get("aliases", [])
        if not isinstance(aliases, list) or not all(isinstance(one, str) for one in aliases):
            self._error(path, "has aliases that are not a list of names", 'Write ["old_name"].')
        absent = [key for key in known if key not in keys]
        for key in (key for key in keys if key not in (*known, *_PART_KEYS)):
            if key.isidentifier() and (meant := near_miss(key, absent)):
                fault = f"has the key '{key}', which readers ignore"
                self._warn(path, fault, f"Did you mean '{meant}'?")

    def _check_default(self, field: AvroField, path: str) -> None:
        if "default" not in field.json or _holds_unknown(field.type):
            return
        value = field.json["default"]
        if encoded_default(field) is None:
            message = f"the default of {where(path)} is not of its type, {field.type}"
            hint = "Correct the default, or remove it."
            if value is None:
                hint = 'For a default of null, make the type a union that starts with "null".'
            self._stop(path, message, hint)
        elif field.type.kind == "union":
            first = field.type.children[0]
            if encoded_default(field._replace(type=first)) is None:
                fault = (
                    f"has a default that is not of its union's first branch, {first}, "
                    "which older versions of Avro refuse"
                )
                self._warn(path, fault, "Put the default's branch first.")
            elif value == "null" and "null" in (one.kind for one in field.type.children):
                self._warn(path, 'has the text "null" as its default', "For null, drop the quotes.")


def _holds_unknown(type_: AvroType) -> bool:
    seen, waiting = set(), [type_]
    while waiting:
        if (one := waiting.pop()) not in seen:
            seen.add(one)
            waiting += one.children
    return any(one.kind == UNKNOWN for one in seen)
