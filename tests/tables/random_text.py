"""Seeded CSV and JSON lines that are mostly plain, with every oddity now and then."""

import json
from contextlib import ExitStack, contextmanager
from unittest import mock

from tests.support import rows_only

INTEGERS = ("0", "7", "-12", "9007199254740993", "-9223372036854775808", "2147483648")
REALS = (
    *("1.5", "-0.0", "4.3", "1e-7", "2E+5", "1.234", "0.10000000000000001", "16777217.0", "7.0"),
    *("0.30000000000000004", "1.000000000000000056e-01", "1e300", "0.00001234", "1.10"),
)
ODD_NUMBERS = (
    *("-0", "007", "+5", ".5", "5.", "1e999", "1e-400", "1.000000000000000001", "1e", "-", "1_0"),
    *("9223372036854775808", "123456789012345678901234567890", "5e-324", "1,5", "1,234", " 3 "),
    *("NaN", "-inf", "Infinity", "9007199254740993.0", "0e99999", "1.7976931348623157e308"),
)
TEXTS = (
    *("a", "red", "naïve", "日本語", "🙂", "x y", 'say "hi"', "a,b;c", "two\nlines", "C:\\temp"),
    *(
        "=1+1",
        "'@x",
        " -1",
        "\u3000",
        "\u00a0＝",
        "\tx",
        "[deleted]",
        "NaN",
        "-Infinity",
        "\x7f\x01",
    ),
)
SPELLED = {
    "date": ("2024-02-29", "0001-01-01", "2023-02-29", "20240105"),
    "time-millis": ("23:59:59", "00:00:01.500000", "00:00:01.5", "24:00:00"),
    "timestamp-micros": (
        *("1969-12-31T23:59:59.000001+00:00", "2024-03-01T10:00:00+00:00"),
        *("2024-03-01 10:00:00Z", "2024-03-01T10:00:00+02:00"),
    ),
    "local-timestamp-nanos": (
        *("2024-03-01T10:00:00.000000001", "1900-03-01T10:00:00"),
        *("9999-03-01T10:00:00", "2024-03-01T10:00:00.000000000"),
    ),
    "decimal": ("12.50", "-0.05", "12.5", "-0.00", "123456.00"),
    "uuid": ("0" * 8 + "-abcd" * 3 + "-" + "f" * 12,) * 2
    + ("0" * 8 + "-ABCD" * 3 + "-" + "f" * 12,),
    "enum": ("RED", "BLUE", "PINK"),
}
BLOBS = ('{"base64":"/9j/"}', '{"base64":"/w=="}', '{"base64":"YWI="}', '{"base64":""}')
ODD_BLOBS = ('{"base64":"/x=="}', '{"base64":"a"}', '{"base64":"/w==","a":1}', '{"base64":1}')
_ODD_JSON = (
    "[1,]",
    '"\\ud800"',
    '"\\x"',
    '{"a":1,"a":2}',
    "[" * 120 + "]" * 120,
    "nul",
    "{}",
    "[]",
)
_ODD_CELLS = (" ", "NA", "\\N", "$5", "02134", "TRUE", "1", "[1, 2.5]", "[NaN]", "[1", '{"a":1}')
_SCALARS = ("long", "int", "double", "float", "boolean", "string", "bytes", *SPELLED)
_CHECKS = (
    "csv.format.find_csv_rows",
    "csv.inference.sample_csv_cells",
    "json.jsonl.check_json_lines",
    "json.batch.check_json_lines",
)


@contextmanager
def python_only():
    """The core neither checks text nor makes columns of it."""
    with rows_only(), ExitStack() as stack:
        for name in _CHECKS:
            stack.enter_context(mock.patch(f"tfr_cli.formats.{name}", return_value=None))
        yield


def random_kind(random, depth=2):
    """A name; a list that holds its items' kind; or a dict of fields."""
    choice = random.random() if depth else 1
    if choice < 0.15:
        return [random_kind(random, depth - 1)]
    if choice < 0.25:
        return random_fields(random, depth - 1)
    return random.choice(_SCALARS)


def random_fields(random, depth=2):
    names = random.sample(["a", "b", "id", "é", "base64", "a long name of a field"], 3)
    return {name: random_kind(random, depth) for name in names[: random.randint(1, 3)]}


def avro_type(kind, name="Row"):
    if isinstance(kind, list):
        return {"type": "array", "items": ["null", avro_type(kind[0], name)]}
    if isinstance(kind, dict):
        fields = [
            {"name": key, "type": ["null", avro_type(field, f"{name}{at}")]}
            for at, (key, field) in enumerate(kind.items())
        ]
        return {"type": "record", "name": name, "fields": fields}
    if kind == "enum":
        return {"type": "enum", "name": name, "symbols": ["RED", "BLUE"]}
    if kind == "decimal":
        return {"type": "bytes", "logicalType": kind, "precision": 5, "scale": 2}
    storage = {"date": "int", "time-millis": "int", "uuid": "string"}.get(kind, "long")
    return {"type": storage, "logicalType": kind} if kind in SPELLED else kind


def _bare(random, kind, odd):
    if kind in SPELLED:
        return random.choice(SPELLED[kind][: None if random.random() < 5 * odd else 2])
    if kind in ("string", "bytes"):
        return random.choice(TEXTS)
    if kind == "boolean":
        return random.choice(("true", "false"))
    if random.random() < odd:
        return random.choice(ODD_NUMBERS + INTEGERS + REALS)
    if kind in ("long", "int"):
        return random.choice(INTEGERS[: 3 if kind == "int" else None])
    return random.choice((*REALS, repr(random.random())) if kind == "double" else REALS[:6])


def random_json(random, kind, odd):
    """`odd` is the chance of each departure from the kind."""
    if random.random() < 0.1 and not isinstance(kind, dict):
        return "null"
    if random.random() < odd / 2:
        other = random_json(random, random_kind(random, 1), 0)
        return random.choice((other, other, "null", random.choice(_ODD_JSON + ODD_BLOBS)))
    comma, escapes = random.choice((",", ",", " ,\t")), random.random() < 0.5
    if isinstance(kind, list):
        items = (random_json(random, kind[0], odd) for _ in range(random.choice((0, 1, 1, 3))))
        return f"[{comma.join(items)}]"
    if isinstance(kind, dict):
        names = [name for name in kind if random.random() > 2 * odd]
        names = names[::-1] if random.random() < odd else names
        keys = {json.dumps(name, ensure_ascii=escapes): kind[name] for name in names}
        return f"{{{comma.join(f'{key}:{random_json(random, keys[key], odd)}' for key in keys)}}}"
    if kind == "bytes" and random.random() < 0.5:
        return random.choice(BLOBS)
    text = _bare(random, kind, odd)
    is_text = kind in ("string", "bytes", *SPELLED)
    return json.dumps(text, ensure_ascii=escapes) if is_text else text


def random_jsonl(random, fields, odd, count):
    ending = random.choice(("\n", "\n", "\r\n", "\r", " \n", "\n\n"))
    text = ending.join(random_json(random, fields, odd) for _ in range(count))
    return (random.choice(("", "", "\ufeff")) + text + random.choice(("", ending))).encode()


def _cell(random, kind, odd):
    if random.random() < 0.1:
        return ""
    if random.random() < odd / 2:
        return random.choice(_ODD_CELLS + ODD_BLOBS + TEXTS)
    if isinstance(kind, list | dict):
        return random_json(random, kind, odd)
    return random.choice(BLOBS) if kind == "bytes" else _bare(random, kind, odd)


def random_csv(random, fields, odd, count):
    """The text, and the options that it needs."""
    delimiter, ending = random.choice(",,;\t|"), random.choice(("\n", "\n", "\r\n", "\r", "\r\r\n"))
    options = {"delimiter": delimiter}
    for name, value in (("escape", "\\"), ("null", ["NA", "red"])):
        if random.random() < 0.25:
            options[name] = value
    separator = delimiter + " " * (random.random() < 0.2)

    def written(cell):
        if random.random() < odd / 4 or not (
            set(cell) & set('"\n' + delimiter) or random.random() < 0.1
        ):
            return cell
        if "escape" in options:
            return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return '"' + cell.replace('"', '""') + '"'

    lines = [separator.join(fields)]
    for _ in range(count):
        cells = [written(_cell(random, kind, odd)) for kind in fields.values()]
        line = separator.join(cells if any(cells) or odd else ['""', *cells[1:]])
        if random.random() < odd / 2:
            line = random.choice((lines[0], line + delimiter, " ", delimiter.join(cells[1:])))
        lines.append(line)
    return (ending.join(lines) + random.choice(("", ending))).encode(), options
