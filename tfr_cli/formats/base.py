"""What a file format provides: a Reader and a Writer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, NamedTuple, Protocol

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import Place, Problem
from tfr_cli.formats import FORMATS, Format
from tfr_cli.formats.batch import Batch, Item, PackedBatch
from tfr_cli.formats.csv.dialect import Dialect
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle
from tfr_cli.storage.base import Input, Sink, Stream
from tfr_cli.storage.paths import failure, is_url
from tfr_cli.storage.streams import as_file, open_seekable

if TYPE_CHECKING:
    from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas
    from tfr_cli.model.schema import Schema


class Unpacking(Protocol):
    """What -d tfds, --decode and the like make of the stored records."""

    @property
    def stored_type(self) -> Schema | None: ...

    def traits(self, stored: Format) -> Format: ...

    def with_declared_types(self, inferred: Schema, stored: Schema) -> Schema: ...

    def reader(self, source: OpenInput, options: ReadOptions) -> Reader: ...


class AddedFields(Protocol):
    """Fields that records get from where their file lies."""

    def added_to(self, items: Iterator[Item], input: Input) -> Iterator[Item]: ...


class ReadOptions(NamedTuple):
    """How to read an input."""

    format: str | None = None  # None: recognise it from the content.
    compression: str | None = None
    decoder: str = "auto"
    decoding: DecoderOptions = DecoderOptions()
    schema: Schema | None = None  # To read rows as: Avro's reader's schema, or CSV's columns.
    delimiter: str | None = None
    dialect: Dialect = Dialect()
    encoding: str = "utf-8"
    one_shape: bool = False  # Examples that begin a file of SequenceExamples are read as those.
    decimals: frozenset[str] = frozenset()  # Fields whose numbers keep every digit, by path.
    has_sequences: bool = False  # So are those of every file, since another has SequenceExamples.
    verify: bool = True  # Check payload checksums.
    keep: bool = True  # False if only counts matter, so that a huge record need not be held.
    unpacking: Unpacking | None = None
    folders: AddedFields | None = None
    recover: bool = True  # False if the first damage ends the job, so none need search past it.
    ahead_jobs: int = 0  # Threads that a reader may use to work ahead. 0: it must not read ahead.
    writers: WriterSchemas | None = None  # What --schema names, should the input be messages.
    allow_empty: bool = False
    is_wide: bool = False  # Batches become many columns, each at a cost, so larger batches pay.

    @property
    def limits(self) -> Limits:
        return self.decoding.limits


class Span(NamedTuple):
    """The records of a file that start in a range of bytes."""

    start: int = 0
    stop: int | None = None
    aligned: bool = True  # `start` is known to be a boundary. If not, the reader seeks the next.
    first: int = 0  # The number to give the first record.


class Contents(NamedTuple):
    """The boundaries of a file's blocks: the least runs of records that can be read alone."""

    offsets: Sequence[int] | None = (0,)  # None: `read_block` needs no bytes, only the number.
    records: Sequence[int] = (0,)  # A `range` where each block is one record.


class OpenInput(NamedTuple):
    """An input that is open and recognised."""

    input: Input
    format: str
    compression: str
    stream: Stream  # Decompressed, at offset 0.
    own_reader: type[Reader] | None = None  # In place of its format's.
    marked_encoding: str | None = None  # Of text that starts with a byte order mark.

    def reader(self, options: ReadOptions) -> Reader:
        if options.unpacking:
            return options.unpacking.reader(self, options)
        return (self.own_reader or FORMATS[self.format].reader)(self, options)

    @property
    def size(self) -> int | None:
        """The stream's length, if any part of it can be read with `open_stream(input, start)`."""
        return self.input.size if self.compression == "none" else None

    @property
    def text_start(self) -> int:
        """The offset of the first line. Text in other encodings is counted after it is recoded."""
        return 3 if self.marked_encoding == "utf-8" else 0

    @property
    def is_local_file(self) -> bool:
        return self.size is not None and not is_url(self.input.copy or self.input.path)

    def seekable(self, local: bool = False) -> BinaryIO:
        """For a format whose index is at its end.

        A pipe or a compressed file is first copied to disk, and with `local` a remote file too.
        """
        if self.is_local_file or (self.size is not None and not local):
            return open_seekable(self.input)
        import shutil
        import tempfile

        try:
            with ExitStack() as on_failure:
                copy = on_failure.enter_context(tempfile.TemporaryFile(prefix="tfr-"))
                shutil.copyfileobj(as_file(self.stream), copy)
                copy.flush()
                on_failure.pop_all()
        except OSError as error:
            raise failure(error, "keep a temporary copy of", self.input.path) from error
        return copy


class Reader(ABC):
    """Reads one source, once. The constructor may read a header, and raise TfrError."""

    splittable: ClassVar[bool] = False  # Takes a Span, when `source.size` is known.
    # What the file declares, where its format has a place for it.
    schema: Schema | None = None
    codec: str | None = None
    metadata: dict[str, bytes] | None = None
    names: Sequence[str] = ()  # Of text cells, once the first batch has been asked for.
    stored_size: int | None = None  # Of the records so far, where their batches do not tell it.
    checksummed = True  # False if its codec lets a changed value go unseen.

    def __init__(self, source: OpenInput, options: ReadOptions) -> None:
        self.source, self.options = source, options
        # Where `batches` found its first boundary (None: nowhere in the span), where it has got
        # to, and the next record's number. They prove that a file's spans join up.
        self.began: int | None = 0
        self.position = 0
        self.next_record = 0

    @abstractmethod
    def batches(self, span: Span) -> Iterator[Item]:
        """The intact records, and a problem for each stretch of damage, in the file's order."""

    def records(self, span: Span) -> Iterator[Item]:
        """As `batches`, with the fields of the folders that the file lies in."""
        items, folders = self.batches(span), self.options.folders
        return folders.added_to(items, self.source.input) if folders else items

    def portability(self) -> list[Problem]:
        """Warnings about the file as a whole, which only `validate` asks for, after reading."""
        return []

    def can_cut(self, count: int) -> bool:
        """Whether the file is worth reading as so many spans."""
        return self.splittable and self.source.size is not None

    def pass_over(self, span: Span) -> Span:
        """What follows `span`. A format may find that without reading the records."""
        for _ in self.batches(span):
            pass
        return Span(self.position, first=self.next_record)

    def contents(self) -> Contents:
        """Raises DataError at damage that hides a boundary."""
        raise NotImplementedError

    def prepare_blocks(self) -> None:  # noqa: B027 (most need nothing)
        """Read what `read_block` needs, before the source is closed."""

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        """As `batches`, for the bytes of one block. Threads may call it at once."""
        raise NotImplementedError

    def only_row(self, data: bytes) -> dict[str, Any] | None:
        """A shortcut for a block of one sound record: its exact row. None: use `read_block`."""
        return None


class WriteOptions(NamedTuple):
    """How to write records, and what is known of them."""

    format: str = "jsonl"
    compression: str = "none"
    level: int | None = None
    codec: str | None = None  # For Avro and Parquet.
    encoder: str | None = None  # For TFRecord. None: payloads keep their type.
    decoding: DecoderOptions = DecoderOptions()
    schema: Schema | None = None  # The rows' type. None only where records are copied or printed.
    metadata: dict[str, bytes] | None = None  # The input's file metadata, to carry over.
    style: JsonStyle = JsonStyle()
    delimiter: str | None = None
    encoding: str = "utf-8"
    keep_formulas: bool = False
    dtype: str | None = None  # Of an array's numbers. None: the one that they have.
    flat: bool = False  # The records' lists are joined into one array.
    as_values: bool = False  # Nothing is written: the job takes the rows.
    in_memory: bool = False  # Nothing is written: the job takes tables of the format's types.
    only_looks: bool = False  # Nothing is written: the job counts, checks or compares batches.
    on_terminal: bool = False  # Text must then spell out what a terminal would obey.
    keeps_empty_lists: bool = False  # Unwrapping leaves a list that may be empty as it is.
    as_stream: bool = False  # Arrow then has no footer, so that it can be read as it comes.
    jobs: int = 1
    schema_id: int | None = None  # For Confluent's messages.
    keeps_headers: bool = False  # Messages are copied, each with its own id or fingerprint.


class FileWriter:
    """Writes encoded batches to one file. The bytes must not depend on how batches were cut."""

    def __init__(self, sink: Sink) -> None:
        self.sink = sink

    def write(self, batch: Batch) -> None:
        assert isinstance(batch, PackedBatch)
        batch.write_to(self.sink.write)

    def close(self) -> None:
        self.sink.close()


class Writer(ABC):
    """Turns batches of any form into one format, for any number of files."""

    def __init__(self, options: WriteOptions) -> None:
        self.options = options

    @abstractmethod
    def encode(self, batch: Batch) -> Iterator[Item]:
        """The records in this format, with a problem for each misfit. Runs on many threads."""

    def open(self, sink: Sink) -> FileWriter:
        return FileWriter(sink)
