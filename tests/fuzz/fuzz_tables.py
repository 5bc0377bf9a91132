"""What is done to columns: the options, Arrow's interface, shuffling, contracts and statistics."""

from random import Random

import pyarrow as pa

from tests.fuzz.kit import Choices, assert_same
from tests.random_tables import batch_of, random_rows, random_schema
from tfr_cli.contracts.check import ContractCheck
from tfr_cli.contracts.profile import Profile
from tfr_cli.errors import UsageError
from tfr_cli.formats.arrow.arrow_types import table_from_arrow
from tfr_cli.formats.arrow.batch import ArrowBatch
from tfr_cli.formats.batch import RowBatch
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import values_of
from tfr_cli.model.scalars import Changes
from tfr_cli.model.types import columns_of, record_of
from tfr_cli.model.values import jsonable
from tfr_cli.native.arrow.capsules import exported
from tfr_cli.native.arrow.dictionaries import longest_entry
from tfr_cli.native.columns.dealing import pack_rows, unpack_rows
from tfr_cli.native.columns.kernels import take
from tfr_cli.options.settings import Settings
from tfr_cli.plan.field_change import fused
from tfr_cli.plan.field_steps import field_steps_of
from tfr_cli.stats.tally import Tally
from tfr_cli.steps.changes import ColumnWork, Likeness, UseRows

_NUMERALS = "0123456789+-.eE _naifNIty"


class Drawn(Random):
    """The fuzzer's bytes in place of chance. Once they run out, every draw is the least."""

    def __init__(self, choices):
        super().__init__()
        self._choices = choices

    def getrandbits(self, bits):
        return int.from_bytes(self._choices.take((bits + 7) // 8), "little") % (1 << bits)

    def random(self):
        return 1 - (1 + self._choices.below(256)) / 256

    def randbytes(self, size):
        return self._choices.exactly(size)


def seeds(random):
    return (random.randbytes(random.randrange(30, 400)) for _ in range(100))


def check(data):
    assert 0 <= (longest_entry(data) or 0) <= len(data)  # As the page of a Parquet dictionary.
    choices = Choices(data)
    work = choices.pick([_options, _options, _cast_text, _arrow, _moved, _looked_at])
    changes, random = Choices(choices.exactly(24)), Drawn(choices)
    schema = random_schema(random)
    work(batch_of(random_rows(random, schema, 1 + choices.below(10)), schema), changes)


def _options(batch, choices):
    names = list(columns_of(batch.schema))
    packed = sorted({choices.pick(names) for _ in choices.some(3)})
    left = [name for name in names if name not in packed] + (["all"] if packed else [])
    options = Settings(
        fill_null=tuple(choices.pick(["0", "0.5", "x", "true"]) for _ in choices.some(2)),
        pack=(f"all={','.join(packed)}",) if packed else (),
        cast=(f"{choices.pick(left)}={choices.pick(['int64', 'float', 'bytes'])}",),
    )
    _change_both_ways(batch, options, narrows=choices.one_in(2))


def _cast_text(batch, choices):
    text = "".join(choices.pick(_NUMERALS) for _ in choices.some(22))
    options = Settings(cast=(f"t={choices.pick(['int64', 'float'])}",))
    _change_both_ways(batch_of([{"t": text}], record_of({"t": "string"})), options, narrows=True)


def _change_both_ways(batch, options, narrows):
    work, changes = ColumnWork(Changes(), Likeness.EXACT, are_examples=False), Changes()
    try:
        stage = fused(field_steps_of(options), frozenset(), narrows)
        stage.type_after(batch.schema)
        table = stage.on_table(batch.table, work)
    except (UsageError, UseRows):
        return
    change, rows = stage.on_rows(changes), []
    for changes.row, row in enumerate(values_of(batch.table)):
        rows.append(change(row))
    told = [
        sorted(map(str, one.problems(batch.places.__getitem__))) for one in (work.changes, changes)
    ]
    assert_same(*told, f"{vars(options)}: the warnings of columns, then of rows")
    if work.likeness is Likeness.EXACT:
        found, expected = jsonable(values_of(table)), jsonable(rows)
        if narrows or found != expected:  # An integer that is left wide stands for its float.
            assert_same(found, expected, f"{vars(options)}: columns, then rows")


def _arrow(batch, choices):
    start = choices.below(batch.count)
    arrow = pa.record_batch(exported(batch.table)).slice(start, 1 + choices.below(10))
    arrow.validate()
    theirs = ArrowBatch(arrow, batch.places, table_from_arrow(arrow.schema), Limits())
    (rows,) = theirs.decode()
    assert_same(values_of(theirs.own_columns().table), rows.rows, "imported columns, then rows")


def _moved(batch, choices):
    table, rows = batch.table, values_of(batch.table)
    chosen = [choices.below(batch.count) for _ in choices.some(20)]
    chosen = chosen or range(choices.below(batch.count), batch.count)
    taken = take(table, chosen)
    again = unpack_rows(pack_rows(taken)[0], taken.length, table.type)
    assert_same(values_of(again), [rows[at] for at in chosen], "moved rows, then the first ones")


def _looked_at(batch, choices):
    first = Profile(Limits())
    list(first.add(batch.take(range(1 + choices.below(batch.count)))))
    contract = first.settle().contract()

    def found(batch):
        tally, profile = Tally(Limits()), Profile(Limits())
        lookers = tally, profile, ContractCheck(contract, Limits())
        problems = [list(looker.add(batch)) for looker in lookers]
        sketches = [column.save() for column in tally.columns()]
        return problems, sketches, +tally.nulls, +tally.doubled, profile.settle().features

    rows = RowBatch(values_of(batch.table, exact=True), batch.places, batch.size, batch.schema)
    assert found(batch) == found(rows)
