"""The options that commands share. Each is declared once, so it means the same everywhere."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from tfr_cli.cli.values import (
    COUNT,
    DURATION,
    FEATURE,
    PATH,
    POSITIVE,
    SIZE,
    Parsed,
    parse_delimiter,
)
from tfr_cli.decoders import BUILT_IN, TFDS
from tfr_cli.engine.quantities import parse_fraction, parse_limit
from tfr_cli.formats import FORMATS
from tfr_cli.limits import Limits
from tfr_cli.storage.compression.kinds import READABLE, WRITABLE


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    """Shared options reach a command through its Invocation, and not as arguments."""
    if value is None or value is False or value == ():
        return
    name = str(option.name)
    if name in ("inputs", "files_from", "quiet", "no_color", "debug"):
        setattr(context.obj, name, value)
    else:
        context.obj.given[name] = dict(value) if name == "max" else value


class Shared(click.Option):
    """`section` is its heading in the help. Without a `value` it is a flag."""

    def __init__(
        self, section: str, names: str, value: Any, help: str, multiple: bool = False
    ) -> None:
        *declarations, last = names.split()
        kind: dict[str, Any] = {"type": value, "metavar": last} if value else {"is_flag": True}
        super().__init__(
            declarations if value else names.split(),
            help=help,
            multiple=multiple,
            expose_value=False,
            callback=_remember,
            **kind,
        )
        self.section = section


Options = Callable[[], Sequence[click.Parameter]]


def _names(choices: Sequence[str]) -> Parsed:
    return Parsed("name", str.lower, choices)


def general() -> list[Shared]:
    return [
        Shared("General", "-q --quiet", None, "Print no notes, warnings or progress."),
        Shared("General", "--no-color", None, "Print no colours."),
        Shared("General", "--debug", None, "Show the traceback of an error."),
    ]


def inputs() -> list[click.Parameter]:
    """The inputs, and how to read them."""
    return [
        click.Argument(
            ["inputs"],
            nargs=-1,
            type=PATH,
            metavar="[INPUT]...",
            expose_value=False,
            callback=_remember,
        ),
        Shared("Input", "--files-from LIST", PATH, "Read more inputs from LIST, one a line."),
        *reading(),
    ]


def reading() -> list[Shared]:
    limits = [f"{name}=" for name in Limits._fields]
    return [
        Shared("Input", "--allow-missing", None, "Pass over an input that matches nothing."),
        Shared("Input", "--split NAME", str, "Read only this split of a TFDS folder."),
        Shared(
            "Input",
            "--from from_ FORMAT",
            _names(list(FORMATS)),
            f"Read as {', '.join(FORMATS)}. By default the content decides.",
        ),
        Shared(
            "Input",
            "--input-compression NAME",
            _names(READABLE),
            f"Decompress as {', '.join(READABLE)}. By default the content decides.",
        ),
        *_text_input(),
        Shared(
            "General",
            "-j --jobs N",
            POSITIVE,
            "Threads to use. Results never depend on it.  [default: the cores available]",
        ),
        Shared("General", "--strict", None, "Fail on any warning."),
        Shared(
            "General",
            "--max NAME=VALUE",
            Parsed("limit", parse_limit, limits),
            f"Raise a limit: {', '.join(Limits._fields)}.",
            multiple=True,
        ),
    ]


def _text_input() -> list[Shared]:
    section, character = "CSV", Parsed("char", parse_delimiter)
    return [
        Shared(section, "--delimiter CHAR", character, "The separator of CSV, read or written."),
        Shared(section, "--encoding NAME", str, "The text encoding of CSV.  [default: utf-8]"),
        Shared(
            section,
            "--columns a,b,c",
            str,
            "The input has no header, and these are its columns.",
            multiple=True,
        ),
        Shared(section, "--no-header", None, "The same, with Spark's names: _c0, _c1 and so on."),
        Shared(section, "--skip-lines N", COUNT, "Pass over N lines above the header."),
        Shared(
            section,
            "--quote CHAR",
            Parsed("char", choices=["none"]),
            "The input's quote sign, or none: quotes are then ordinary text.",
        ),
        Shared(section, "--escape CHAR", str, "What escapes a quote inside quotes: \\ for Spark."),
        Shared(section, "--null WORD", str, "Read this cell as null: NA, \\N.", multiple=True),
    ]


def decoding() -> list[Shared]:
    names = ["auto", *BUILT_IN, TFDS]
    return [
        Shared(
            "Payloads",
            "-d --decoder NAME",
            Parsed("name", choices=names),
            f"What a TFRecord payload is: {', '.join(names)}, or a plugin.",
        ),
        Shared("Payloads", "--descriptor SET.pb", PATH, "The FileDescriptorSet for proto."),
        Shared("Payloads", "--message NAME", str, "The message's full name, for proto."),
        Shared("Payloads", "--unsafe-pickle", None, "Let pickles run any code they hold."),
        Shared(
            "Payloads",
            "--decode NAME=TYPE",
            str,
            "Decode a feature's values: by a decoder, proto:MESSAGE, or as float32[-1,3].",
            multiple=True,
        ),
        Shared(
            "Payloads",
            "--explode NAME",
            FEATURE,
            "Make a record of each element of this list. The other fields repeat.",
            multiple=True,
        ),
        Shared(
            "Payloads",
            "--load NEW=COLUMN",
            str,
            "Add the bytes of the file that the column names.",
            multiple=True,
        ),
        Shared(
            "Payloads",
            "--load-from DIR",
            PATH,
            "Where those files are.  [default: beside the input]",
        ),
    ]


def schema() -> list[Shared]:
    return [
        Shared("Input", "--schema FILE", PATH, "A contract, .pbtxt or .avsc for the input."),
        Shared("Input", "--environment NAME", str, "The environment of a TFDV schema (.pbtxt)."),
    ]


def partitions() -> list[Shared]:
    return [Shared("Input", "--no-partitions", None, "Do not make fields of key=value folders.")]


def memory() -> list[Shared]:
    text = "Spill to disk beyond this much memory.  [default: 256MB]"
    return [Shared("General", "--memory SIZE", SIZE, text)]


RECORDS, FIELDS = "Choosing records", "Changing fields"


def where() -> list[Shared]:
    text = "Keep the records that match, as in 'label == 1 and score > 0.5'."
    return [Shared(RECORDS, "--where EXPR", str, text, multiple=True)]


def unique() -> list[Shared]:
    text = "Keep the first of those in which these fields are equal."
    return [
        Shared(RECORDS, "--unique", None, "Keep the first of equal records."),
        Shared(RECORDS, "--unique-by a,b", FEATURE, text, multiple=True),
    ]


def sample() -> list[Shared]:
    fraction = Parsed("fraction", parse_fraction)
    return [Shared(RECORDS, "--sample FRACTION", fraction, "Keep each with this chance.")]


def limit() -> list[Shared]:
    return [Shared(RECORDS, "-n --limit N", COUNT, "Stop after N records.")]


def fields() -> list[Shared]:
    return [
        Shared(FIELDS, "--fields a,b", FEATURE, "Keep only these fields.", multiple=True),
        Shared(FIELDS, "--drop a,b", FEATURE, "Remove these fields.", multiple=True),
    ]


def seed() -> list[Shared]:
    return [Shared(RECORDS, "--seed N", int, "The seed of every random choice.  [default: 0]")]


def transforms() -> list[Shared]:
    """What cat, convert, split and merge do to records, in the order of effect."""
    section = RECORDS

    def column(names: str, help: str) -> Shared:
        return Shared(FIELDS, names, str, help, multiple=True)

    return [
        Shared(section, "--skip-corrupt", None, "Drop damaged records, and exit 3 if any were."),
        Shared(section, "--skip N", COUNT, "Pass over the first N."),
        *where(),
        *unique(),
        Shared(
            section,
            "--rejects FILE",
            PATH,
            "Write there what --where, --unique or a contract drops.",
        ),
        *sample(),
        Shared(section, "--shuffle", None, "Put them in a random order."),
        Shared(
            section,
            "--limit-per FEATURE=N",
            str,
            "Keep at most N for each value of the feature.",
            multiple=True,
        ),
        *limit(),
        Shared(section, "--tail N", COUNT, "Keep the last N."),
        column("--fill-null [NAME=]VALUE", "Fill nulls. A bare number fills all numeric fields."),
        column("--pack NAME=a,b,c", "Replace the fields with one list."),
        column("--cast NAME=TYPE", "Make a field int64, float or bytes."),
        *fields(),
        column("--rename old=new", "Rename a field."),
        *seed(),
        *schema(),
        *partitions(),
        *memory(),
    ]


def force() -> list[Shared]:
    return [Shared("Output", "-f --force", None, "Replace an output that exists.")]


def compressing() -> list[Shared]:
    codecs = ("null", "deflate", "snappy", "zstandard", "bzip2", "xz")
    return [
        Shared(
            "Output",
            "--compression NAME",
            _names(WRITABLE),
            f"Compress the file: {', '.join(WRITABLE)}. By default its suffix decides.",
        ),
        Shared("Output", "--level N", int, "The level of compression."),
        Shared(
            "Output",
            "--codec NAME",
            _names(codecs),
            f"The codec inside Avro ({', '.join(codecs)}), Parquet, Arrow or ArrayRecord.",
        ),
        *force(),
    ]


def writing(more_formats: Sequence[str] = ()) -> list[Shared]:
    formats = [*FORMATS, *more_formats]
    return [
        Shared("Output", "--to FORMAT", _names(formats), f"Write as {', '.join(formats)}."),
        *compressing(),
        Shared(
            "Output",
            "--encoder NAME",
            Parsed("name", choices=list(BUILT_IN)),
            "How to make TFRecord payloads. Takes the decoders' names.",
        ),
        Shared(
            "Output", "--output-schema FILE", PATH, "A contract, .pbtxt or .avsc for the output."
        ),
        Shared("Output", "--unwrap", None, "Write features that never have two values bare."),
        Shared("Output", "--int64-as-string", None, "Quote integers in JSON, so jq keeps them."),
    ]


def watching() -> list[Shared]:
    return [
        Shared(
            "Input",
            "--watch INTERVAL",
            DURATION,
            "Keep looking for new files, and take each once it has stopped growing.",
        ),
        Shared("Input", "--idle-timeout DURATION", DURATION, "Stop watching after this long idle."),
    ]


def running() -> list[Shared]:
    return [
        Shared("General", "--runner NAME", str, "Run as an Apache Beam pipeline on this runner."),
        Shared("General", "--beam-option --FLAG=VALUE", str, "Pass on to Beam.", multiple=True),
    ]


def output(help: str, required: bool = True) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=PATH, metavar="OUT", required=required, help=help)


def as_json(help: str = "Print the result as JSON.") -> Callable[[Any], Any]:
    return click.option("--json", "as_json", is_flag=True, help=help)
