"""Loading, comparing, renaming and resolving schemas."""

import json

import fastavro
import pytest

from tests.avro.kit import (
    Generator,
    Read,
    array,
    fastavro_file,
    fastavro_rows,
    logical,
    random_table,
    record,
)
from tfr_cli.errors import DataError, UsageError
from tfr_cli.formats.avro.names import legalised
from tfr_cli.model.avro_schema.documents import (
    UNREAD_LOGICAL_TYPE,
    from_avro,
    load_avsc,
    same_schema,
    schema_difference,
    to_avro,
)
from tfr_cli.model.avro_schema.graph import ParsedSchema


def enum(*symbols, **more):
    return {"type": "enum", "name": "E", "symbols": list(symbols), **more}


def with_field(schema, **field):
    return schema | {"fields": [*schema["fields"], field]}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (record(a="strng"), "field 'a' has the unknown type 'strng' (did you mean 'string'?)"),
        (record(a={"type": "array"}), "no 'items'"),
        ({"type": "record", "fields": []}, "no 'name'"),
        (with_field(record(a="int"), name="a", type="int"), "'a' twice"),
        (with_field(record(), name="a"), "field 'a' has no type"),
        (with_field(record(), name="a", type="int", default="1"), "default of field 'a'"),
        ({"type": "fixed", "name": "F", "size": -1}, "impossible size"),
        (["int", ["long"]], "holds a union"),
        (record(a=record()), "defined twice"),
        (7, "has no type"),
    ],
)
def test_mistakes_in_an_avsc(schema, words):
    with pytest.raises(UsageError) as error:
        load_avsc(json.dumps(schema).encode(), "x.avsc")
    assert str(error.value).startswith("x.avsc: ")
    assert words in str(error.value)


def test_an_avsc_as_editors_save_it():
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert load_avsc('"int"\r\n'.encode(encoding), "x.avsc") == "int"
    with pytest.raises(UsageError, match="not JSON"):
        load_avsc(b"{'type': 'int'}", "x.avsc")


def test_a_type_has_full_names_and_each_definition_in_its_place():
    schema = record(a=enum("x"), b="E", c=["null", "R"], d=logical("date")) | {"namespace": "n"}
    full = enum("x", name="n.E")
    invalid = {"type": "long", UNREAD_LOGICAL_TYPE: "date"}
    assert to_avro(from_avro(schema).replace()) == record(
        "n.R", a=full, b=full, c=["null", "n.R"], d=invalid
    )


def same(one, other):
    return same_schema(from_avro(one), from_avro(other))


def test_comparing():
    plain = record(a="long", b=array("int"))
    assert same(plain, record(a={"type": "long"}, b=array("int")) | {"doc": "Rows."})
    for other, difference in [
        (record(a="long"), "field 'b' is only in the first"),
        (record(b=array("int"), a="long"), "the top level has its fields in another order"),
        (
            record(a=logical("time-micros"), b=array("int")),
            "field 'a' is long in the first and time-micros in long in the second",
        ),
        (
            record(a="long", b=array("long")),
            "field 'b' is array of int in the first and array of long in the second",
        ),
    ]:
        assert not same(plain, other)
        assert schema_difference(from_avro(plain), from_avro(other)) == difference
    assert not same(enum("a", "b"), enum("b", "a"))


def test_legalised_keeps_references_and_leaves_legal_schemas_alone():
    inner = record("in-ner", up=["null", "top level"])
    schema = record("top level", a=inner, b="in-ner", c=record("in_ner"), d=record("long"))
    legal = legalised(from_avro(schema | {"namespace": "my-space.1"}))
    fastavro.parse_schema(legal)
    parsed = ParsedSchema(legal)
    a, b, c, _ = parsed.root.children
    assert (parsed.illegal_names, parsed.flaws) == ([], [])
    assert a is b is not c
    assert a.children[0].children[1] is parsed.root
    assert legalised(from_avro(legal)) == legal
    assert all(legalised(from_avro(schema)) == schema for schema, _ in map(random_table, range(30)))


def evolved(schema, rng):
    """A schema that `schema` resolves to."""
    if isinstance(schema, list):
        return rng.sample(schema, len(schema))
    if isinstance(schema, str):
        wider = {"int": ["long", "double"], "float": ["double"], "string": ["bytes"]}
        chosen = rng.choice([schema, *wider.get(schema, [])])
        return ["null", chosen] if chosen != "null" and rng.random() < 0.3 else chosen
    if schema["type"] == "record":
        kept = [
            f | {"type": evolved(f["type"], rng)} for f in schema["fields"] if rng.random() < 0.8
        ]
        kept.append({"name": "added", "type": array("int"), "default": [1, 2]})
        return schema | {"fields": rng.sample(kept, len(kept))}
    if schema["type"] == "enum":
        return schema | {"symbols": schema["symbols"][::-1]}
    return schema | {key: evolved(schema[key], rng) for key in schema.keys() & {"items", "values"}}


@pytest.mark.parametrize("seed", range(60))
def test_resolution_agrees_with_fastavro(seed):
    schema, rows = random_table(seed)
    data, wanted = fastavro_file(schema, rows), evolved(schema, Generator(seed).random)
    read = Read(data, schema=wanted)
    assert (read.rows(exact=True), read.problems) == (fastavro_rows(data, wanted), [])
    assert read.reader.schema == read.batches[0].schema == from_avro(wanted)


def test_aliases_enum_defaults_and_recursion():
    schema = record("Old", e=enum("a", "b"), next=["null", "Old"])
    wanted = record("New", next=["New", "null"]) | {"aliases": ["Old"]}
    wanted = with_field(wanted, name="f", aliases=["e"], type=enum("z", "a", default="z"))
    data = fastavro_file(schema, [{"e": "a", "next": {"e": "b", "next": None}}])
    assert Read(data, schema=wanted).rows() == [{"f": "a", "next": {"f": "z", "next": None}}]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (record(a="int"), "'a' is long in the file, which does not resolve to int"),
        (record(c="int"), "'c' is not in the file, and the schema gives it no default"),
        (
            record("Other"),
            "the record is record R in the file, which does not resolve to record Other",
        ),
        (record(t=logical("timestamp-micros")), "'t' is timestamp-millis in long in the file"),
    ],
)
def test_schemas_that_do_not_resolve(wanted, message):
    data = fastavro_file(record(a="long", t=logical("timestamp-millis")), [])
    with pytest.raises(DataError) as error:
        Read(data, schema=wanted)
    assert error.value.problem.code == "schema"
    assert error.value.problem.message.startswith(message)


@pytest.mark.parametrize(
    ("written", "wanted", "good", "bad"),
    [
        (["null", "int"], "long", 1, None),
        (enum("a", "b"), enum("a"), "a", "b"),
        ("bytes", "string", b"a", b"\xff"),
    ],
)
def test_rows_that_do_not_resolve(written, wanted, good, bad):
    data = fastavro_file(record(v=written, n="int"), [{"v": v, "n": 5} for v in (good, bad, good)])
    read = Read(data, schema=record(v=wanted, n="int"))
    assert [row["n"] for row in read.rows()] == [5, 5]
    assert [(p.code, p.place.record, p.topic) for p in read.problems] == [("schema", 1, "v")]
