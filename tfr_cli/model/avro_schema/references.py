"""The JSON of `.avsc` files, and filling in the named types that one takes from others."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfr_cli.errors import Place, UsageError
from tfr_cli.model.avro_schema.graph import NAMED, PRIMITIVES, full_name
from tfr_cli.storage.paths import is_url

_TEXT_OR_COMMENT = r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)'
_INNER = {"array": "items", "map": "values"}


def without_comments(text: bytes) -> str:
    """Java takes comments, and licences stand in them. Lines and columns keep their numbers."""
    decoded = text.decode(json.detect_encoding(text), "surrogatepass")
    return re.sub(_TEXT_OR_COMMENT, lambda found: found[1] or re.sub(".", " ", found[0]), decoded)


def out_of_envelope(text: bytes) -> bytes:
    """A schema registry answers with an object that holds the schema's JSON as a string."""
    try:
        answer = json.loads(text) if b'"schema"' in text else None
    except (ValueError, RecursionError):
        return text
    if isinstance(answer, dict) and "type" not in answer and isinstance(answer.get("schema"), str):
        return str(answer["schema"]).encode(errors="surrogatepass")
    return text


class Definition(NamedTuple):
    """A record, enum or fixed, as some file defines it."""

    name: str  # In full.
    json: dict[str, Any]
    path: str
    is_nested: bool

    @property
    def standing_alone(self) -> dict[str, Any]:
        """Its JSON, which means the same in any namespace."""
        namespace, _, name = self.name.rpartition(".")
        return self.json | {"name": name, "namespace": namespace}

    @property
    def rank(self) -> tuple[bool, bool]:
        """The lowest counts: a file's own type before a copy in another, and then by its name."""
        return self.is_nested, Path(self.path).stem not in (self.name, self.name.split(".")[-1])


class Library:
    """The named types within reach of one schema file. No file is read until one is missed."""

    def __init__(self, path: str, schema_path: Sequence[str] = ()) -> None:
        self._path, self._folders = path, schema_path
        self.unread: list[str] = []  # Files that are not JSON, or cannot be opened.
        self.ambiguous: dict[str, tuple[str, str]] = {}  # Names, with two files that disagree.
        for folder in schema_path:
            if not os.path.isdir(folder):
                hint = "Give a local folder that holds .avsc files."
                raise UsageError("--schema-path is not a folder", hint, Place(folder))

    @cached_property
    def _shelves(self) -> list[dict[str, list[Definition]]]:
        """Those beside the file, and then those under each folder."""
        is_beside = not is_url(self._path) and self._path != "-"
        beside = [Path(self._path).parent.glob("*.avsc")] if is_beside else []
        under = [Path(folder).rglob("*.avsc") for folder in self._folders]
        return [self._shelf(sorted(paths)) for paths in (*beside, *under)]

    def _shelf(self, paths: list[Path]) -> dict[str, list[Definition]]:
        shelf: dict[str, list[Definition]] = {}
        for path in filter(Path.is_file, paths):
            try:
                text = without_comments(out_of_envelope(path.read_bytes()))
                for one in definitions(json.loads(text), str(path)):
                    shelf.setdefault(one.name, []).append(one)
            except (OSError, ValueError, RecursionError):
                self.unread.append(str(path))
        return shelf

    @property
    def names(self) -> list[str]:
        return [name for shelf in self._shelves for name in shelf]

    def find(self, name: str) -> Definition | None:
        """None if no file defines it, or if two of equal rank differ."""
        if not (found := next((shelf[name] for shelf in self._shelves if name in shelf), None)):
            return None
        best = min(found, key=lambda one: one.rank)
        for other in found:
            if other.rank == best.rank and _meaning(other) != _meaning(best):
                self.ambiguous[name] = best.path, other.path
                return None
        return best


def _meaning(definition: Definition) -> Any:
    text = json.dumps(definition.standing_alone)
    return json.loads(text, object_hook=lambda keys: keys | {"doc": ""})


def _defined_name(schema: Any, namespace: str) -> str | None:
    if isinstance(schema, dict) and schema.get("type") in (*NAMED, "error"):
        return full_name(schema, namespace) if isinstance(schema.get("name"), str) else None
    return None


def _fields(schema: dict[str, Any]) -> list[Any]:
    fields = schema.get("fields")
    return fields if isinstance(fields, list) else []


def _inner_key(schema: dict[str, Any]) -> str:
    return _INNER.get(str(schema.get("type")), "type")


def definitions(
    schema: Any, path: str, namespace: str = "", is_nested: bool = False
) -> Iterator[Definition]:
    """Every named type that a document defines. It need not be a valid schema."""
    if name := _defined_name(schema, namespace):
        yield Definition(name, schema, path, is_nested)
        for field in _fields(schema):
            if isinstance(field, dict):
                yield from definitions(field.get("type"), path, name.rpartition(".")[0], True)
    elif isinstance(schema, dict):
        yield from definitions(schema.get(_inner_key(schema)), path, namespace, True)
    elif isinstance(schema, list):
        for branch in schema:
            yield from definitions(branch, path, namespace, is_nested)


def filled_in(document: Any, library: Library) -> Any:
    """`document`, with a definition at the first use of each type that it only names.

    Whatever is wrong with it stays as it is, for the parser to report.
    """
    return _Filler(document, library).visit(document, "", False)


class _Filler:
    def __init__(self, document: Any, library: Library) -> None:
        self._library = library
        self._own = {one.name: one for one in definitions(document, "")}
        self._defined: dict[str, bool] = {}  # Whether each came in by a reference.

    def visit(self, schema: Any, namespace: str, is_borrowed: bool) -> Any:
        if isinstance(schema, list):
            return [self.visit(branch, namespace, is_borrowed) for branch in schema]
        if isinstance(schema, str):
            return self._reference(schema, namespace, is_borrowed)
        if name := _defined_name(schema, namespace):
            return self._definition(schema, name, namespace, is_borrowed)
        if not isinstance(schema, dict) or (key := _inner_key(schema)) not in schema:
            return schema
        inner = self.visit(schema[key], namespace, is_borrowed)
        if key == "type" and isinstance(schema[key], str) and isinstance(inner, dict):
            return inner  # {"type": "Address"} is a reference too.
        return schema | {key: inner}

    def _reference(self, name: str, namespace: str, is_borrowed: bool) -> Any:
        if name in (*PRIMITIVES, *NAMED, *_INNER):
            return name
        meanings = [f"{namespace}.{name}", name] if namespace and "." not in name else [name]
        if any(meaning in self._defined for meaning in meanings):
            return name
        for meaning in meanings:
            if meaning in self._own and not is_borrowed:
                break  # It is used before its definition, which is a mistake.
            if found := self._own.get(meaning) or self._library.find(meaning):
                return self._definition(found.standing_alone, meaning, namespace, True)
            if meaning in self._library.ambiguous:
                break
        return name

    def _definition(self, schema: Any, name: str, around: str, is_borrowed: bool) -> Any:
        if name in self._defined and (is_borrowed or self._defined[name]):
            return name  # Files often carry copies of the types that they share.
        if is_borrowed and name in self._own:
            schema = self._own[name].standing_alone
        self._defined[name] = is_borrowed
        namespace = name.rpartition(".")[0]
        if is_borrowed and not (namespace or around):
            schema = {key: value for key, value in schema.items() if key != "namespace"}
        fields = [
            field | {"type": self.visit(field["type"], namespace, is_borrowed)}
            if isinstance(field, dict) and "type" in field
            else field
            for field in _fields(schema)
        ]
        return schema | {"fields": fields} if fields else schema
