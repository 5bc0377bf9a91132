"""A table's type as the formats of columns can hold it."""

from tfr_cli.errors import DataError
from tfr_cli.model.types import branches, is_nullable, kind_of, optional
from tfr_cli.model.values import Schema


def one_branch(schema: Schema, path: str = "") -> Schema:
    """`schema` without unions, which Parquet lacks. Numbers widen; otherwise the first branch
    stands, so that a value of another is refused with its row."""
    choices = branches(schema)
    if not choices:
        return "null"
    by_kind = {kind_of(choice): choice for choice in choices}
    chosen = choices[0]
    if len(choices) > 1 and by_kind.keys() <= {"int", "long", "integer", "float", "double"}:
        chosen = (
            "double" if by_kind.keys() & {"float", "double"} else by_kind.get("integer", "long")
        )
    elif by_kind.keys() == {"string", "bytes"}:
        chosen = "bytes"
    match kind_of(chosen):
        case "recursive":
            hint = f"Write Avro or JSONL, or leave it out with --drop {path}."
            raise DataError(f"'{path}' is recursive, which Parquet cannot be", hint, code="schema")
        case "record":
            fields = [
                field | {"type": one_branch(field["type"], f"{path}/{field['name']}".lstrip("/"))}
                for field in chosen["fields"]
            ]
            chosen = chosen | {"fields": fields}
        case "array" | "map" as kind:
            key = "items" if kind == "array" else "values"
            chosen = chosen | {key: one_branch(chosen[key], path)}
    return optional(chosen) if is_nullable(schema) else chosen
