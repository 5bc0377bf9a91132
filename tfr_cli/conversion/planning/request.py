"""What a job asks of its records, as far as the search for their type depends on it."""

from typing import NamedTuple

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.conversion.columns.plan import ColumnChanges

SchemaFile = Contract | AvroSchemaFile | None


class Request(NamedTuple):
    columns: ColumnChanges = ColumnChanges(ColumnOptions())
    input_schema: SchemaFile = None
    output_schema: SchemaFile = None
    unwrap: bool = False
    live: bool = False  # The input has no end, so there can be no first pass.
    purpose: str = "a table"  # What needs the type, for a message: "writing avro".
    to_table: bool = False  # One type must hold all the records.
    to_examples: bool = False  # They become Examples, or stay so.
    copies_records: bool = False  # They go out as they came in, with nothing added.
    copies_cells: bool = False  # CSV stays CSV, and no schema has a say in its cells.
    keeps_avro_schema: bool = False  # The output takes the inputs' own, so those must agree.
    also_read: tuple[str, ...] = ()  # Columns that the job looks at before they are shaped.
    reads_whole: bool = False  # It looks at every column.
