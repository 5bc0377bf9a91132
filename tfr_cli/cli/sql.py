from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import click

from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.errors import require_extra
from tfr_cli.formats import PRINTED_FORMAT
from tfr_cli.formats.batch import Batch, Item, LineBatch, RowBatch, map_batches
from tfr_cli.formats.detect import claimed_format
from tfr_cli.operations.cat import PRETTY
from tfr_cli.operations.sql.settings import (
    DATA,
    check_one_stdin,
    of_data,
    of_other_table,
    of_result,
    tables_in,
)
from tfr_cli.plan.opening import open_dataset
from tfr_cli.render.style import encoded
from tfr_cli.sinks.choice import write_output
from tfr_cli.sinks.files import Encode, Written
from tfr_cli.sinks.target import check_suffix
from tfr_cli.storage.base import STDIO, Buffer, Input
from tfr_cli.storage.output.transaction import Transaction
from tfr_cli.storage.terminal import is_terminal

if TYPE_CHECKING:
    from tfr_cli.operations.sql.result import ResultDataset
    from tfr_cli.options.settings import Settings
    from tfr_cli.render.result_table import ResultTable


@declare(
    "sql",
    examples=[
        "tfr sql 'select label, count(*) as n from data group by all order by n desc' data/",
        "tfr sql 'select * from data order by score desc' data/ -o out/sorted.tfrecord",
    ],
    more_formats=[PRETTY],
)
@click.argument("query")
@options.output("Write the result to this file, in the format that its suffix names.", False)
@click.option(
    "--table", "tables", multiple=True, metavar="NAME=INPUT", help="Read INPUT as a table."
)
@click.option("--full", is_flag=True, help="Do not shorten long values on a terminal.")
@click.option("--no-pager", is_flag=True, help="Do not use a pager.")
def command(
    run: Invocation,
    query: str,
    output: str | None,
    tables: Sequence[str],
    full: bool,
    no_pager: bool,
) -> int:
    """Sort, join and aggregate records, with the SQL of DuckDB.

    The inputs are the table `data`. The options that choose records and change fields apply to
    that table, before the query.
    """
    require_extra("sql", "duckdb", "`tfr sql`", "DuckDB")
    require_extra("sql", "pyarrow", "`tfr sql`", "pyarrow")
    from tfr_cli.operations.sql.query import Query

    output, settings = output or STDIO, run.settings
    on_screen = output == STDIO and is_terminal(1)
    usual = claimed_format(output) or (PRETTY if on_screen else PRINTED_FORMAT)
    if not settings.to and not on_screen:
        check_suffix(output, usual, is_printed=True)
    writing = of_result(settings).replace(to=settings.to or usual)
    specs = tables_in(tables, has_inputs=bool(run.inputs or run.files_from))
    with ExitStack() as stack:
        job = stack.enter_context(run.job(None if output == STDIO else "Querying"))
        datasets = stack.enter_context(ExitStack())
        sql = stack.enter_context(Query(query, settings, job))
        if DATA not in specs and (run.inputs or run.files_from or sql.names.has_table(DATA)):
            specs[DATA] = run.specs()
        check_one_stdin(specs)
        own = {
            name: of_other_table(settings) if DATA in specs and name != DATA else of_data(settings)
            for name in specs
        }
        opened = {
            name: datasets.enter_context(open_dataset(specs[name], own[name], job))
            for name in specs
        }
        files_read = [file for dataset in opened.values() for file in dataset.files_read]
        files_read += [Input(run.files_from)] if run.files_from else []
        with Transaction(files_read, settings.force) as early:
            early.claim([output])  # The query may be long, and must not be run in vain.
        for name, dataset in opened.items():
            sql.add_table(name, dataset, own[name])
        result = stack.enter_context(sql.result(writing))
        result.other_files = files_read
        with run.pager(output == STDIO and not no_pager):
            if writing.to == PRETTY:
                written = _as_table(run, result, writing, output, full)
            else:
                written = write_output(result, writing, output)
    return conclude(run, written._replace(damaged=sql.damaged))


def _as_table(
    run: Invocation, result: ResultDataset, settings: Settings, output: str, full: bool
) -> Written:
    from tfr_cli.render.result_table import ResultTable

    table = ResultTable(result.names, run.style if output == STDIO else None, full)
    written = write_output(
        result, settings.replace(to=PRINTED_FORMAT), output, partial(_view, table)
    )
    if output == STDIO:
        run.say(table.end().splitlines())
    return written._replace(format="")


def _view(table: ResultTable, encode: Encode, batch: Batch) -> Iterator[Item]:
    return map_batches(lambda rows: [_TableText(rows, table)], batch.decode())


class _TableText(LineBatch):
    """Made only as it is written, since the first rows lay the table out."""

    def __init__(self, rows: RowBatch, table: ResultTable) -> None:
        super().__init__(b"", rows.count, rows.places)
        self.size, self._rows, self._table = rows.size, rows.rows, table

    def write_to(self, write: Callable[[Buffer], object]) -> None:
        write(encoded(self._table.lines(self._rows)))
