"""The file formats. A new one is one module and one entry in FORMATS.

Code outside this package asks a format for its traits, and never tests its name.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tfr_cli.formats.base import Reader, Writer


class Format(NamedTuple):
    name: str  # For --from and --to.
    title: str  # For sentences.
    module: str  # Names its classes READER and WRITER. Imported on first use.

    # How a file is recognised.
    suffixes: tuple[str, ...] = ()
    name_words: tuple[str, ...] = ()  # These claim the format from anywhere in a file's name.
    named_like: str | None = None  # The format whose suffixes its files have.
    signature: Callable[[bytes], bool] | None = None  # Given 12 bytes or more, or the whole file.

    # How it is stored.
    binary: bool = True
    has_codec: bool = False  # Compresses inside the file, and so refuses --compression.
    read_only_codecs: tuple[str, ...] = ()  # A copy takes the default in their place.
    has_footer: bool = False  # It is read from its end, so a pipe must be copied to a file.
    is_json_lines: bool = False
    is_framed: bool = False  # By TensorFlow, which reads it, and for which `index` is.
    repairable: bool = False  # Its reader finds the records after any damage.
    has_random_access: bool = False  # Its reader has `contents` and `read_block`.

    # What its records are. With none of these, they are values that have their own types.
    holds_payloads: bool = False  # Bytes for a decoder.
    holds_text_cells: bool = False  # Typed by a schema, or a first pass.
    declares_schema: bool = False  # Its reader has a `schema`.
    uses_avro_schema: bool = False  # It takes an .avsc as it stands, to read by and to write by.
    needs_writers_schema: bool = False  # It cannot be read without the .avsc of --schema.
    is_message: bool = False  # Avro's rows end to end, whose schemas are in `ReadOptions.writers`.
    has_arrow_types: bool = False  # Its metadata has its columns' exact types, such as int8.
    skips_columns: bool = False  # Its reader reads only the columns of `ReadOptions.schema`.

    # What its writer must be given.
    needs_schema: bool = False  # The type of all the rows, before the first.
    needs_columns: bool = False  # Rows that are objects.
    takes_dtype: bool = False  # It stores arrays, whose type of numbers --dtype sets.
    holds_one_array: bool = False  # So --flat can join the records' lists.

    writer_module: str = ""  # Where WRITER is, if not in `module`.

    @property
    def reader(self) -> "type[Reader]":
        reader: type[Reader] = _module(self.module).READER
        return reader

    @property
    def writer(self) -> "type[Writer]":
        writer: type[Writer] = _module(self.writer_module or self.module).WRITER
        return writer


@cache
def _module(name: str) -> ModuleType:
    """Cached, since a job may ask once for each of thousands of files."""
    return import_module(name, __name__)


def _starts_with_frame(head: bytes) -> bool:
    from tfr_cli.native.frames.framing import stated_length

    return stated_length(head) is not None


ARROW_MAGIC = b"ARROW1"
NPY_MAGIC = b"\x93NUMPY"
RIEGELI_MAGIC = bytes.fromhex("83af70d10d884a3f")


def _starts_as_arrow(head: bytes) -> bool:
    """A file's magic; or a stream's mark, the schema's padded size, and an offset into that."""
    size, root = (int.from_bytes(head[at : at + 4], "little") for at in (4, 8))
    is_stream = head.startswith(b"\xff" * 4) and size % 8 == 0 and 0 < root < size < 1 << 28
    return is_stream or head.startswith(ARROW_MAGIC + b"\0\0")


def _starts_as_npz(head: bytes) -> bool:
    """A zip archive whose first file is an array."""
    name = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    return head.startswith(b"PK\x03\x04") and name.endswith(b".npy")


def _starts_as_single_object(head: bytes) -> bool:
    """Its mark and a fingerprint, where a TFRecord's length would go on with zeros."""
    return head.startswith(b"\xc3\x01") and any(head[4:8])


def _messages(name: str, signature: Callable[[bytes], bool] | None = None) -> Format:
    return Format(
        name,
        name,
        ".avro.messages.format",
        signature=signature,
        has_random_access=True,
        declares_schema=True,
        uses_avro_schema=True,
        is_message=True,
        needs_schema=True,
    )


FORMATS = {
    form.name: form
    for form in (
        Format(
            "tfrecord",
            "TFRecord",
            ".tfrecord.format",
            suffixes=(".tfrecord", ".tfrecords", ".tfrec", ".tfr", ".record"),
            name_words=("tfrecord", "tfevents"),
            signature=_starts_with_frame,
            is_framed=True,
            repairable=True,
            has_random_access=True,
            holds_payloads=True,
        ),
        Format(
            "avro",
            "Avro",
            ".avro.format",
            suffixes=(".avro",),
            signature=lambda head: head.startswith(b"Obj\x01"),
            read_only_codecs=("lz4",),
            has_codec=True,
            repairable=True,
            has_random_access=True,
            declares_schema=True,
            uses_avro_schema=True,
            needs_schema=True,
        ),
        Format(
            "jsonl",
            "JSONL",
            ".json.jsonl",
            writer_module=".json.writer",
            suffixes=(".jsonl", ".ndjson", ".json"),
            binary=False,
            is_json_lines=True,
        ),
        Format("json-array", "a JSON array", ".json.array", named_like="jsonl", binary=False),
        Format(
            "proto-json",
            "proto-json",
            ".json.proto_json",
            named_like="jsonl",
            binary=False,
            is_json_lines=True,
            holds_payloads=True,
        ),
        Format(
            "avro-json",
            "avro-json",
            ".avro.json_format",
            named_like="jsonl",
            binary=False,
            declares_schema=True,
            uses_avro_schema=True,
            needs_writers_schema=True,
            needs_schema=True,
        ),
        _messages("avro-datum"),
        _messages("avro-single", _starts_as_single_object),
        _messages("confluent"),
        Format(
            "csv",
            "CSV",
            ".csv.format",
            suffixes=(".csv", ".tsv"),
            binary=False,
            holds_text_cells=True,
            needs_schema=True,
            needs_columns=True,
        ),
        Format(
            "parquet",
            "Parquet",
            ".parquet.format",
            suffixes=(".parquet", ".pq"),
            signature=lambda head: head.startswith(b"PAR1") and not head[4:5].isalnum(),
            read_only_codecs=("unknown", "lz4_hadoop"),  # pyarrow's names for the old LZ4.
            has_codec=True,
            has_footer=True,
            declares_schema=True,
            has_arrow_types=True,
            skips_columns=True,
            needs_schema=True,
            needs_columns=True,
        ),
        Format(
            "arrow",
            "Arrow",
            ".arrow.format",
            suffixes=(".arrow", ".feather", ".arrows"),
            signature=_starts_as_arrow,
            has_codec=True,
            has_footer=True,
            declares_schema=True,
            has_arrow_types=True,
            skips_columns=True,
            needs_schema=True,
            needs_columns=True,
        ),
        Format(
            "array-record",
            "ArrayRecord",
            ".array_record.format",
            suffixes=(".array_record", ".arrayrecord"),
            name_words=("array_record", "arrayrecord"),
            signature=lambda head: head.startswith(RIEGELI_MAGIC),
            has_codec=True,
            has_footer=True,
            has_random_access=True,
            holds_payloads=True,
        ),
        Format(
            "npy",
            ".npy",
            ".numpy.npy",
            suffixes=(".npy",),
            signature=lambda head: head.startswith(NPY_MAGIC),
            has_random_access=True,
            declares_schema=True,
            has_arrow_types=True,
            skips_columns=True,
            needs_schema=True,
            needs_columns=True,
            takes_dtype=True,
            holds_one_array=True,
        ),
        Format(
            "npz",
            ".npz",
            ".numpy.npz",
            suffixes=(".npz",),
            signature=_starts_as_npz,
            has_codec=True,
            has_footer=True,
            declares_schema=True,
            has_arrow_types=True,
            skips_columns=True,
            needs_schema=True,
            needs_columns=True,
            takes_dtype=True,
        ),
    )
}
DEFAULT_FORMAT = "tfrecord"  # Where nothing says what a file is, or is to be.
PRINTED_FORMAT = "jsonl"  # Any value can be written in it, with no type known beforehand.
TABLE_FORMAT = "parquet"  # A table that goes out to another library has its types.
STREAMED_TABLE_FORMAT = "arrow"  # A table that comes in from one is read as it.


def titles_of(has_trait: Callable[[Format], object]) -> str:
    """The formats that have a trait, for a sentence: "Avro and Parquet"."""
    *others, last = (form.title for form in FORMATS.values() if has_trait(form))
    return f"{', '.join(others)} and {last}" if others else last
