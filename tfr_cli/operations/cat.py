"""The views of records that are not file formats: rows, JSON with sources, and raw bytes."""

from __future__ import annotations

from collections.abc import Iterator

from tfr_cli.conversion.target import choose_target
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import Place, Problem
from tfr_cli.formats.batch import Batch, PackedBatch, RowBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.model.values import JsonStyle, Row, json_line
from tfr_cli.operations.pipeline import Pipeline
from tfr_cli.storage.base import STDIO, Buffer


def viewing(dataset: Dataset, settings: Settings) -> Pipeline:
    target = choose_target(STDIO, settings._replace(to="jsonl"), dataset.job, lambda: "jsonl")
    return Pipeline(dataset, settings, target)


def suggest_pickle(dataset: Dataset, settings: Settings) -> None:
    batch = dataset.first_batch() if settings.decoder in (None, "auto") else None
    if isinstance(batch, FrameBatch) and batch.decoder == "bytes":
        from tfr_cli.decoders.auto import looks_pickled

        if looks_pickled(batch.take(range(1)).payloads()[0]):
            dataset.job.notices.note("the payloads look like pickles: read them with -d pickle")


def row_batches(pipeline: Pipeline, exact: bool = False) -> Iterator[RowBatch]:
    for _, batch in pipeline.run(lambda batch: batch.decode(exact)):
        yield batch
    pipeline.finish()


def rows(pipeline: Pipeline) -> Iterator[tuple[Place, Row]]:
    for batch in row_batches(pipeline):
        yield from ((batch.places[at], row) for at, row in enumerate(batch.rows))


def lines_with_source(pipeline: Pipeline) -> Iterator[bytes]:
    def make(batch: Batch) -> Iterator[bytes | Problem]:
        for item in pipeline.conversion.encode(batch):
            yield item if isinstance(item, Problem) else _with_source(item)

    yield from (text for _, text in pipeline.run(make))
    pipeline.finish()


def _with_source(batch: Batch) -> bytes:
    assert isinstance(batch, PackedBatch)
    pieces: list[Buffer] = []
    batch.write_to(pieces.append)
    files: dict[str, bytes] = {}
    lines = []
    for at, record in enumerate(b"".join(pieces).split(b"\n")[:-1]):
        path, index, offset = batch.places[at]
        if path not in files:
            files[path] = json_line(path, JsonStyle()).strip()
        numbers = (b"null" if number is None else b"%d" % number for number in (index, offset))
        lines.append(
            b'{"file":%s,"index":%s,"offset":%s,"record":%s}\n' % (files[path], *numbers, record)
        )
    return b"".join(lines)


def raw_payloads(pipeline: Pipeline) -> Iterator[bytes]:
    """The payloads as they are, with nothing between them."""

    def make(batch: Batch) -> Iterator[bytes | Problem]:
        for item in pipeline.conversion.encode(batch):
            if isinstance(item, Problem):
                yield item
            else:
                assert isinstance(item, FrameBatch)
                yield b"".join(item.payloads())

    yield from (data for _, data in pipeline.run(make))
    pipeline.finish()
