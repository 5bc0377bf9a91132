"""Every option that says what a job does: its flag, keyword, value, help and step.

The steps take effect in the order of their rows.
"""

from __future__ import annotations

from enum import Flag, auto
from functools import cache
from typing import Any, NamedTuple

from tfr_cli.decoders import BUILT_IN, TFDS
from tfr_cli.errors import REFUSAL_CODES
from tfr_cli.formats import FORMATS
from tfr_cli.limits import Limits
from tfr_cli.options.values import (
    CHARACTER,
    COUNT,
    COUNT_RANGE,
    DURATION,
    FEATURE,
    FEATURES,
    FRACTION,
    INTEGER,
    LIMITS,
    PAIRS,
    PATH,
    PATHS,
    POSITIVE,
    RATIO,
    SIZE,
    SWITCH,
    TEXT,
    TEXTS,
    Kind,
    one_of,
)  # fmt: skip
from tfr_cli.storage.compression.kinds import READABLE, WRITABLE


class For(Flag):
    """What an option is for. A job takes the options for all that it does."""

    READING = auto()  # Finding and opening inputs.
    CSV = auto()
    DECODING = auto()
    SCHEMA = auto()
    SCHEMA_PATH = auto()
    CHOOSING = auto()
    FIELDS = auto()
    SKIPPING_DAMAGE = auto()
    REJECTS = auto()
    WATCHING = auto()
    RUNNING = auto()
    FORMAT = auto()  # Of what is written.
    FOLDER = auto()  # Of a dataset for training.
    COMPRESSING = auto()
    REPLACING = auto()
    OUTPUT_TYPE = auto()
    SPLITTING = auto()
    WINDOWS = auto()
    MERGING = auto()
    COUNTING = auto()
    VALIDATING = auto()
    DRIFT = auto()

    FILES = READING | CSV
    RECORDS = FILES | DECODING | SCHEMA | SCHEMA_PATH | CHOOSING | FIELDS
    LOOKING = RECORDS | SKIPPING_DAMAGE
    STREAMING = LOOKING | REJECTS | REPLACING | OUTPUT_TYPE
    WRITING = STREAMING | FORMAT | COMPRESSING


# The commands, the Python functions and Spark's two directions.
JOBS = {
    "cat": For.WRITING | For.WATCHING,
    "convert": For.WRITING | For.FOLDER | For.RUNNING,
    "merge": For.WRITING | For.FOLDER | For.MERGING,
    "split": For.WRITING | For.FOLDER | For.SPLITTING | For.WINDOWS,
    "count": For.LOOKING | For.COUNTING | For.WATCHING | For.RUNNING,
    "validate": For.RECORDS | For.VALIDATING | For.WATCHING | For.RUNNING,
    "schema": For.LOOKING | For.RUNNING,
    "stats": For.LOOKING | For.REPLACING | For.RUNNING,
    "view": For.LOOKING,
    "diff": For.LOOKING,
    "drift": For.LOOKING | For.DRIFT | For.REPLACING | For.RUNNING,
    "sql": For.WRITING & ~For.REJECTS,
    "compat": For.READING | For.SCHEMA_PATH,
    "repair": For.FILES | For.COMPRESSING | For.REPLACING,
    "index": For.FILES | For.REPLACING,
    "manifest": For.FILES | For.REPLACING | For.RUNNING,
    "read": For.STREAMING | For.WATCHING,
    "write": For.WRITING | For.FOLDER | For.SPLITTING,
    "save": For.WRITING,
}


@cache  # A job asks for each option's many times.
def _long_flag_in(usage: str) -> str:
    return next(word for word in usage.split() if word.startswith("--"))


class Option(NamedTuple):
    """A row of the table."""

    usage: str  # Its flags, and the name of its value: "-n --limit N".
    kind: Kind
    purpose: For
    help: str
    step: str = ""  # "module:Class". The module is under `tfr_cli.steps` if it starts with a dot.
    default: Any = None  # If not None, False for a switch, or no values.
    renamed: str = ""  # Its keyword, where the flag's name is taken in Python.
    section: str = ""  # Its heading in the help, if not that of its purpose.

    @property
    def flags(self) -> list[str]:
        words = self.usage.split()
        return words if self.kind is SWITCH else words[:-1]

    @property
    def flag(self) -> str:
        return _long_flag_in(self.usage)

    @property
    def keyword(self) -> str:
        return self.renamed or self.flag[2:].replace("-", "_")

    @property
    def unset(self) -> Any:
        """Its value when it is not given."""
        if self.default is not None:
            return self.default
        return False if self.kind is SWITCH else () if self.kind.is_repeatable else None


FOLDER_FORMS = ("tfds", "hf")  # What --to takes besides the formats of files.
_DECODERS = ["auto", *BUILT_IN, TFDS]
_CODECS = ("null", "deflate", "snappy", "zstandard", "bzip2", "xz")
_GENERAL = "General"

# fmt: off
OPTIONS = [
    Option("--allow-missing", SWITCH, For.READING,
           "Skip an input that does not exist or matches no file."),
    Option("--allow-empty", SWITCH, For.READING, "Accept a file or a dataset that has no records."),
    Option("--partial", SWITCH, For.READING, "Accept a dataset that lacks some of its shards."),
    Option("--split NAME", TEXT._replace(choices=["all"]), For.READING,
           "Read only this split of a TFDS or Hugging Face folder. `all` reads every split."),
    Option("--from FORMAT", one_of(list(FORMATS)), For.READING,
           f"Read as {', '.join(FORMATS)}. By default the content decides.", renamed="from_"),
    Option("--input-compression NAME", one_of(READABLE), For.READING,
           f"Decompress as {', '.join(READABLE)}. By default the content decides."),
    Option("--schema FILE", PATH, For.SCHEMA,
           "The input's contract (.json), TFDV schema (.pbtxt) or Avro schema (.avsc). For Avro "
           "messages it may be a folder of schemas."),
    Option("--environment NAME", TEXT, For.SCHEMA,
           "Use the rules that a TFDV schema has for this environment."),
    Option("--schema-path DIR", PATHS, For.SCHEMA_PATH,
           "Also look under this folder for the named types that an .avsc uses."),
    Option("--no-partitions", SWITCH, For.SCHEMA,
           "Do not add a field for each key=value folder in a file's path."),
    Option("--watch INTERVAL", DURATION, For.WATCHING,
           "Look for new files this often, and read each once it has stopped growing."),
    Option("--idle-timeout DURATION", DURATION, For.WATCHING,
           "End --watch when no file has come for this long."),

    Option("--delimiter CHAR", CHARACTER, For.CSV,
           "The character between cells, in the input and the output."),
    Option("--encoding NAME", TEXT, For.CSV,
           "The text encoding of CSV, and of JSON input.  [default: utf-8]", default="utf-8"),
    Option("--columns a,b,c", TEXTS, For.CSV, "Name the columns of an input that has no header."),
    Option("--no-header", SWITCH, For.CSV,
           "The input has no header. Name its columns _c0, _c1 and so on."),
    Option("--header", SWITCH, For.CSV,
           "Take the first row as the header, even if it looks like data."),
    Option("--skip-lines N", COUNT, For.CSV, "Skip N lines above the header.", default=0),
    Option("--skip-footer N", COUNT, For.CSV, "Skip the last N lines of each file.", default=0),
    Option("--decimal CHAR", CHARACTER, For.CSV,
           "The decimal sign in the input's numbers, such as ','."),
    Option("--thousands CHAR", CHARACTER, For.CSV,
           "The sign that groups thousands in the input's numbers."),
    Option("--quote CHAR", TEXT._replace(choices=["none"]), For.CSV,
           "The input's quote character. With `none`, quotes are ordinary text."),
    Option("--escape CHAR", TEXT, For.CSV,
           "The character that escapes a quote inside a quoted cell. Spark writes \\."),
    Option("--null WORD", TEXTS, For.CSV, "Read a cell that holds this word, such as NA, as null."),

    Option("-d --decoder NAME", TEXT._replace(choices=_DECODERS), For.DECODING,
           f"Decode TFRecord payloads as {', '.join(_DECODERS)}, or by a plugin."),
    Option("--descriptor SET.pb", PATH, For.DECODING,
           "The FileDescriptorSet that defines the payloads' protobuf message."),
    Option("--message NAME", TEXT, For.DECODING,
           "The full name of the protobuf message in --descriptor."),
    Option("--unsafe-pickle", SWITCH, For.DECODING,
           "Let pickles run any code that they name. Use it only on files that you trust."),
    Option("--decode NAME=TYPE", PAIRS, For.DECODING,
           "Decode the bytes in a feature. TYPE is a decoder's name, proto:MESSAGE, avro:FILE, "
           "avro-single:DIR, confluent:DIR, or an array type such as float32[-1,3].",
           ".decode:Decode"),
    Option("--explode NAME", FEATURES, For.DECODING,
           "Make one record for each item of this list. With * in NAME, record i gets item i of "
           "every list that matches.", ".explode:Explode"),
    Option("--load NEW=COLUMN", PAIRS, For.DECODING,
           "Add a field NEW with the bytes of the file whose path is in COLUMN.", ".load:Load"),
    Option("--load-from DIR", PATH, For.DECODING,
           "The folder that the paths of --load start from.  [default: the input's folder]"),

    Option("--interleave", SWITCH, For.MERGING, "Take a record from each input in turn."),
    Option("--skip-corrupt", SWITCH, For.SKIPPING_DAMAGE,
           "Drop damaged records and go on. Exit 3 if any were dropped."),
    Option("--skip N", COUNT, For.CHOOSING, "Skip the first N records.", ".positions:Skip", 0),
    Option("--rejects FILE", PATH, For.REJECTS,
           "Write the records that --where, --unique, --unique-by or a contract drops to this "
           "file.", ".rejects:SetAside"),
    Option("--where EXPR", TEXTS, For.CHOOSING,
           "Keep the records that match, as in 'label == 1 and score > 0.5'.", ".where:Where"),
    Option("--unique", SWITCH, For.CHOOSING,
           "Drop each record that equals an earlier one.", ".unique:Unique"),
    Option("--unique-by a,b", FEATURES, For.CHOOSING,
           "Drop each record that equals an earlier one in these fields.", ".unique:UniqueBy"),
    Option("--sample FRACTION", FRACTION, For.CHOOSING,
           "Keep each record with this probability.", ".positions:Sample"),
    Option("--shuffle", SWITCH, For.CHOOSING,
           "Put the records in a random order.", ".shuffle:Shuffle"),
    Option("--limit-per FEATURE=N", PAIRS, For.CHOOSING,
           "Keep the first N records for each value of the feature.", ".limit_per:LimitPer"),
    Option("-n --limit N", COUNT, For.CHOOSING, "Keep the first N records.", ".positions:Limit"),
    Option("--tail N", COUNT, For.CHOOSING, "Keep the last N records.", ".tail:Tail"),
    Option("--seed N", INTEGER, For.CHOOSING, "The seed of every random choice.  [default: 0]",
           default=0),
    Option("--memory SIZE", SIZE, For.CHOOSING,
           "The memory for shuffling, sorting and finding equal records. Past it, temporary "
           "files are used.  [default: 256MB]", default=256_000_000, section=_GENERAL),

    Option("--shards N", POSITIVE, For.SPLITTING,
           "Write N shards with equal numbers of records, in the input's order."),
    Option("--records N", POSITIVE, For.SPLITTING, "Put N records in each shard.",
           renamed="shard_records"),
    Option("--size SIZE", SIZE, For.SPLITTING,
           "Put at most this many bytes in each shard, counted before compression."),
    Option("--window DURATION", DURATION, For.WINDOWS,
           "Start a new shard this often, while records keep coming through a pipe."),
    Option("--partition-by a,b", FEATURES, For.SPLITTING,
           "Put the records in Spark's key=value folders, by these fields."),
    Option("--ratio NAME=WEIGHT,...", RATIO, For.SPLITTING,
           "Assign records at random to named parts, as in train=80,test=20.", ".ratio:Ratio"),
    Option("--by FEATURE", FEATURE, For.SPLITTING,
           "With --ratio, put all records that share a value of this feature in one part."),
    Option("--stratify FEATURE", FEATURE, For.SPLITTING,
           "With --ratio, give each part its share of the records of every value of this "
           "feature."),
    Option("--template TEXT", TEXT, For.SPLITTING,
           "The numbering in a shard's name: S stands for a digit of its number, and N for one "
           "of the total.  [default: -SSSSS-of-NNNNN]"),
    Option("--suffix TEXT", TEXT, For.SPLITTING,
           "End each shard's name with this text. All of OUT then comes before the numbering."),

    Option("--set NAME=EXPR", PAIRS, For.FIELDS,
           "Add or replace a field, as in 'n=chars(text)'.", ".set_field:Set"),
    Option("--keep-items PATTERN:EXPR", TEXTS, For.FIELDS,
           "In the lists whose names match PATTERN, keep the items for which EXPR is true.",
           ".keep_items:KeepItems"),
    Option("--fill-null [NAME=]VALUE", PAIRS, For.FIELDS,
           "Replace null and NaN in a field. Without NAME, a number fills every numeric field.",
           ".fill:Fill"),
    Option("--pack NAME=a,b,c", PAIRS, For.FIELDS,
           "Replace the fields a, b and c with one list, NAME.", ".pack:Pack"),
    Option("--cast NAME=TYPE", PAIRS, For.FIELDS,
           "Make a field int64, int32, float, double, decimal(P,S), bool, string, bytes, "
           "date[:FORMAT] or timestamp[:FORMAT].",
           ".cast:Cast"),
    Option("--fields a,b", FEATURES, For.FIELDS, "Keep only these fields.", ".select:Keep"),
    Option("--drop a,b", FEATURES, For.FIELDS, "Remove these fields.", ".select:Drop"),
    Option("--rename old=new", PAIRS, For.FIELDS, "Rename a field.", ".select:Rename"),

    Option("--to FORMAT", one_of([*FORMATS, *FOLDER_FORMS]), For.FORMAT,
           f"Write as {', '.join(FORMATS)}, or a folder as {' or '.join(FOLDER_FORMS)}."),
    Option("--features FILE", PATH, For.FOLDER,
           "For --to tfds or hf: the features.json that the records must fit."),
    Option("--as-split NAME", TEXT, For.FOLDER,
           "For --to tfds or hf: the name of the split.  [default: train]"),
    Option("--image a,b", FEATURES, For.FOLDER,
           "For --to tfds or hf: store these uint8 arrays as PNG."),
    Option("--label a,b", FEATURES, For.FOLDER,
           "For --to tfds or hf: store these fields as class labels."),
    Option("--schema-id N", COUNT, For.FORMAT, "The id to put in each message of --to confluent."),
    Option("--compression NAME", one_of(WRITABLE), For.COMPRESSING,
           f"Compress the file: {', '.join(WRITABLE)}. By default its suffix decides."),
    Option("--level N", INTEGER, For.COMPRESSING, "The level of --compression or --codec."),
    Option("--codec NAME", one_of(_CODECS), For.COMPRESSING,
           f"The codec inside Avro ({', '.join(_CODECS)}), Parquet, Arrow, ArrayRecord or .npz."),
    Option("-f --force", SWITCH, For.REPLACING, "Replace an output that exists."),
    Option("--encoder NAME", TEXT._replace(choices=list(BUILT_IN)), For.FORMAT,
           "What to write as each TFRecord payload: a decoder's name, such as example or json."),
    Option("--output-schema FILE", PATH, For.OUTPUT_TYPE,
           "The contract, .pbtxt or .avsc that the output must fit."),
    Option("--unwrap", SWITCH, For.OUTPUT_TYPE,
           "Write a feature as a single value, and not a list, if no record has more than one."),
    Option("--int64-as-string", SWITCH, For.FORMAT,
           "Write integers in JSON as strings, so that jq does not round large ones."),
    Option("--dtype NAME", TEXT, For.FORMAT,
           "The type of the numbers in .npy or .npz, such as uint16."),
    Option("--flat", SWITCH, For.FORMAT,
           "For .npy: join the records' lists end to end in one array."),
    Option("--keep-formulas", SWITCH, For.FORMAT,
           "Do not escape the CSV cells that a spreadsheet would run as formulas."),

    Option("--by FEATURE", FEATURE, For.COUNTING,
           "Count the records for each value of this feature, commonest first."),
    Option("--no-verify", SWITCH, For.COUNTING, "Do not check the payloads' checksums."),
    Option("--expect-count N|MIN..MAX", COUNT_RANGE, For.VALIDATING,
           "Fail unless the number of records is N, or in this range. MIN or MAX may be left "
           "out."),
    Option("--manifest FILE", PATH, For.VALIDATING,
           "Fail unless the files match this output of `tfr manifest`."),
    Option("--max-drift FRACTION", FRACTION, For.DRIFT,
           "The largest distance that passes, from 0 to 1. A feature's max_drift in --schema "
           "overrides it.  [default: 0.1]", default=0.1),

    Option("-j --jobs N", POSITIVE, For.READING,
           "Threads to use. Results never depend on it.  [default: the cores available]",
           section=_GENERAL),
    Option("--allow CODE", TEXTS._replace(choices=sorted(REFUSAL_CODES)), For.READING,
           "Turn the refusal that has this code into a warning, and go on.", section=_GENERAL),
    Option("--strict", SWITCH, For.READING, "Fail on any warning.", section=_GENERAL),
    Option("--max NAME=VALUE", LIMITS, For.READING,
           f"Raise a limit: {', '.join(Limits._fields)}.", section=_GENERAL),
    Option("--runner NAME", TEXT, For.RUNNING, "Run as an Apache Beam pipeline on this runner."),
    Option("--beam-option --FLAG=VALUE", TEXTS, For.RUNNING,
           "Give this option to the Beam pipeline."),
]
# fmt: on


def options_of(job: str) -> list[Option]:
    """Those that a command or a function takes."""
    return [option for option in OPTIONS if option.purpose in JOBS[job]]


def flags_lacking(job: str) -> frozenset[str]:
    """Those that no hint may offer to this job. A hint of --force may be for the run that wrote."""
    taken = {"--force", *(option.flag for option in options_of(job))}
    return frozenset(option.flag for option in OPTIONS) - taken
