"""Seeded tables in every format, and column options that suit them or nearly do."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro

from tests.support import example, sequence_example, tfr, write_records

_DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
_POINT = [{"name": "x", "type": "long"}, {"name": "y", "type": ["null", "double"]}]
# Each type, with usual values and then odd ones.
SCALARS = {
    "flag": ("boolean", [True, False], []),
    "small": ("int", [0, 1, -7, 2**31 - 1], []),
    "id": ("long", [0, 3, -12, 16777217, 10**12], [2**53 + 1, -(2**63)]),
    "f32": ("float", [0.5, 4.25, -0.0, 3.0, 0.1], [float("nan"), float("inf"), 3e10, 1e-7]),
    "f64": ("double", [0.1, 2.0, -3.0, 1 / 3, 16777217.0], [float("nan"), 1e300, 1e-7, 1e17]),
    "text": ("string", ["a", "é", "b c", "NaN"], ["", "=1"]),
    "digits": ("string", ["12", "-3", "007", "+4"], ["1.5", "1e3", " 2", "true", "-0", "9" * 19]),
    "blob": ("bytes", [b"ab", b"12"], [b"\xff"]),
    "day": ({"type": "int", "logicalType": "date"}, [date(2020, 2, 29), date(1969, 1, 1)], []),
    "at": (
        {"type": "long", "logicalType": "timestamp-micros"},
        [datetime(2021, 3, 4, 5, 6, 7, micro, UTC) for micro in (0, 5000)],
        [],
    ),
    "price": (_DECIMAL, [Decimal("1.50"), Decimal("-20.00"), Decimal("1234567.89")], []),
    "colour": ({"type": "enum", "symbols": ["red", "a"]}, ["red", "a"], []),
    "point": ({"type": "record", "fields": _POINT}, [{"x": 1, "y": 0.5}], [{"x": 2, "y": None}]),
}
FEATURES = ("id", "f32", "text", "digits", "blob")
NUMBERS = ("flag", "small", "id", "f32", "f64", "price")


def _column(random, kind, name, odd, listed):
    """The type, and a function that draws a value."""
    type_, usual, unusual = SCALARS[kind]
    if isinstance(type_, dict) and type_["type"] in ("enum", "record"):
        type_ = {**type_, "name": f"Of_{name}"}
    values = usual + unusual if random.random() < odd else usual
    lengths = random.choice([[1], [1], [0, 1], [0, 1, 3], [2]]) if listed else None
    if listed and kind not in FEATURES and random.random() < odd:
        type_, values = ["null", type_], [*values, None]
    type_ = {"type": "array", "items": type_} if listed else type_
    nulls = random.choice([0, 0, 0.3, 1 if random.random() < odd else 0])

    def draw():
        if random.random() < nulls:
            return None
        return random.choices(values, k=random.choice(lengths)) if listed else random.choice(values)

    return ["null", type_] if nulls else type_, draw


def random_table(random, as_features):
    """Its fields and rows. A field's name starts with its key in SCALARS."""
    odd = random.choice([0, 0, 0.5])
    kinds = random.choices(FEATURES if as_features else [*SCALARS, *NUMBERS], k=5)
    columns = {
        f"{kind}_{at}": _column(random, kind, at, odd, as_features or random.random() < 0.25)
        for at, kind in enumerate(kinds)
    }
    rows = [{name: draw() for name, (_, draw) in columns.items()} for _ in range(12)]
    return [{"name": name, "type": type_} for name, (type_, _) in columns.items()], rows


def write_table(random, folder, form):
    """The path of a new table in this format, and the names of its columns."""
    fields, rows = random_table(random, as_features=form == "tfrecord")
    home = folder / "data"
    place = home / random.choice(["", "", "", "year=2020", "day=2020-01-02/share=0.5"])
    place.mkdir(parents=True)
    if form == "tfrecord":
        write_records(place / "in.tfrecord", _examples(random, rows))
    else:
        avro = (place if form == "avro" else folder) / "in.avro"
        with open(avro, "wb") as file:
            fastavro.writer(file, {"type": "record", "name": "Row", "fields": fields}, rows)
        if form != "avro":
            tfr("convert", avro, "-o", place / f"in.{form}")
        if form == "jsonl" and random.random() < 0.5:
            _loosen(place / "in.jsonl")
    return home, [field["name"] for field in fields]


def _examples(random, rows):
    kindless, sequences = random.random() < 0.2, random.random() < 0.15
    for row in rows:
        features = {
            name: values if values != [] else type(SCALARS[name.partition("_")[0]][1][0])
            for name, values in sorted(row.items())
            if values is not None or kindless
        }
        features = {name: bytes if value is str else value for name, value in features.items()}
        yield sequence_example(features, {"steps": [[1], [2]]}) if sequences else example(features)


def _loosen(path):
    """As JSON is often written: no nulls, and 2 for 2.0."""

    def number(text):
        return int(float(text)) if text.endswith(".0") else float(text)

    rows = [json.loads(line, parse_float=number) for line in path.read_text().splitlines()]
    present = ({name: value for name, value in row.items() if value is not None} for row in rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in present))


def random_options(random, names):
    names = [f"{n}/{random.choice('xy')}" if n.startswith("point") else n for n in names]
    options = []

    def sometimes(share):
        return random.random() < share

    if sometimes(0.4):
        options += ["--fill-null", random.choice(["0", "0", "-1", "0.5", "x", "true"])]
    if sometimes(0.1):
        value = random.choice(["7", "a", "2020-01-01"])
        options += ["--fill-null", f"{random.choice(names)}={value}"]
    packable = [name for name in names if name.startswith(NUMBERS)] if sometimes(0.9) else names
    if packable and sometimes(0.4):
        packed = random.sample(packable, min(len(packable), random.randint(1, 3)))
        options += ["--pack", f"all={','.join(packed)}"]
        names = [name for name in names if name not in packed] + ["all"] * 3
    for name in dict.fromkeys(random.choices(names, k=random.choice([0, 1, 1, 2]))):
        kinds = ["bytes"] if name.startswith(("text", "colour")) else ["int64", "float", "float"]
        options += ["--cast", f"{name}={random.choice([*kinds, 'bytes'])}"]
    if sometimes(0.3):
        chosen = random.choices([*names, names[0][0] + "*", "*_1"], k=2)
        options += [random.choice(["--fields", "--drop"]), ",".join(chosen)]
    elif sometimes(0.3):
        options += ["--rename", f"{random.choice(names)}={random.choice(['new', 'new', *names])}"]
    for option, share in (("--unwrap", 0.2), ("--shuffle", 0.2), ("--skip-corrupt", 0.3)):
        options += [option] if sometimes(share) else []
    return options
