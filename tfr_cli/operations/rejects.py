"""`--rejects`: a second output, for the records that are dropped."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tfr_cli.contracts.conversion_check import ConversionCheck
from tfr_cli.conversion.conversion import Conversion
from tfr_cli.conversion.keys import Keys
from tfr_cli.conversion.plan import plan_conversion
from tfr_cli.conversion.shard_writer import compressing
from tfr_cli.conversion.target import choose_target
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.selection.positions import Sourced
from tfr_cli.engine.selection.sifting import Sifted, Sifting, examined
from tfr_cli.engine.selection.tally import CONTRACT, Tally
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import Problem, ProblemLog, UsageError
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS
from tfr_cli.formats.base import FileWriter
from tfr_cli.formats.batch import map_batches
from tfr_cli.formats.detect import claimed_format
from tfr_cli.storage.base import STDIO, Sink
from tfr_cli.storage.output.transaction import Draft, Transaction

_OF_THE_INPUT = ("delimiter", "encoding", "jobs", "max")  # The settings that the file shares.


class Rejects:
    """The records stay in the input's format, and no column option applies to them."""

    def __init__(
        self,
        outputs: Transaction | None,
        dataset: Dataset,
        settings: Settings,
        conversion: Conversion,
    ) -> None:
        """`conversion` is that of the records that are kept."""
        path, check = settings.rejects, conversion.checks.input
        if not outputs:
            hint = "Use read or write, or `tfr convert`."
            raise UsageError("rejects are written once, and a scan can be read many times", hint)
        if not path or path == STDIO:
            raise UsageError("--rejects needs the name of a file")
        self.contract = check and _Breakers(check, conversion, dataset, path)
        if not (check or settings.where or settings.unique or settings.unique_by):
            hint = "Add --where, --unique, --unique-by, or --schema with a contract."
            raise UsageError("no option drops records for --rejects to take", hint)
        if dataset.options.unpacking:
            raise UsageError(
                "--rejects keeps records unchanged, unlike -d tfds, --decode, --explode or --load",
                "Choose the records in one run, and unpack them in another.",
            )
        outputs.claim([path])
        plain = Settings(
            to=_format_of(path, dataset),
            schema=None if check else settings.schema,
            **{name: getattr(settings, name) for name in _OF_THE_INPUT},
        )
        target = choose_target(path, plain, dataset.job, lambda: DEFAULT_FORMAT)
        self._copy: Conversion | None = None
        open_file = _verbatim_writer(dataset)
        if not open_file:
            self._copy = plan_conversion(dataset, plain, target, settings.watch is not None)
            open_file = self._copy.open
        # Made now, since `write` runs on other threads, which may outlive a job that fails.
        self._draft = outputs.create(path)
        self._file = open_file(compressing(self._draft, target))
        self._policy = ProblemPolicy(dataset.job.notices, settings.skip_corrupt, settings.strict)
        self.path, self.records = path, 0

    def write(self, item: Sourced) -> None:
        copy = self._copy
        for made in map_batches(copy.encode, copy.shape(*item)) if copy else [item.batch]:
            if isinstance(made, Problem):
                self._policy.handle(made)
            elif made.count:
                self._file.write(made)
                self.records += made.count

    def close(self) -> tuple[Draft, str]:
        """What the job is to commit beside its output."""
        self._policy.settle()
        self._file.close()
        return self._draft, self.path


def _verbatim_writer(dataset: Dataset) -> Callable[[Sink], FileWriter] | None:
    """For CSV, which a conversion would respell. Folders' values need columns, and so get that."""
    has_folders = dataset.partitions and any(input.partitions for input in dataset.inputs)
    start = dataset.first_batch()
    if has_folders or not start or not (cells := start.as_cells()):
        return None
    from tfr_cli.formats.csv.verbatim import VerbatimCsv

    return partial(VerbatimCsv, cells)


def _format_of(path: str, dataset: Dataset) -> str:
    first, *others = dataset.distinct_formats() or [FORMATS[DEFAULT_FORMAT]]
    if others:
        raise UsageError(
            f"--rejects keeps the input's format, and there is {first.title} and {others[0].title}",
            "Take each format in a run of its own.",
        )
    if not dataset.specs:  # The records came from Python, and have no format of their own.
        return claimed_format(path) or DEFAULT_FORMAT
    if claimed_format(path) not in (None, first.name, first.named_like):
        dataset.job.notices.warn(
            f"{path} is written as {first.title}, since --rejects keeps the input's format. "
            "Name it so."
        )
    return first.name


class _Breakers:
    """Drops the records that `tfr validate --schema` would blame."""

    def __init__(
        self, check: ConversionCheck, conversion: Conversion, dataset: Dataset, path: str
    ) -> None:
        self._check, self._conversion = check, conversion
        check.trust_images()
        self._hint = f"Such records are set aside in {path}."
        names = (key.name for key, rule in check.contract.rules() if rule.unique)
        self.unique = [Keys("the contract", [name], dataset) for name in names]

    def sift(self, flow: Sifting, tally: Tally, jobs: int) -> Sifting:
        for item in examined(flow, self._judged, jobs, partial(tally.lose, CONTRACT)):
            yield from [item] if isinstance(item, Problem) else item[1]

    def _judged(self, item: Sifted) -> list[Sifted | Problem]:
        """What is left of the batch, and a warning for each rule that it breaks."""
        batch, log, broken = item.kept.batch, ProblemLog(), set()
        records = self._conversion.with_partitions(*item.kept) if batch.count else ()
        for breach in map_batches(self._check.breaches_of_records, records):
            if breach.code == "schema":
                log.add(breach._replace(code="input-schema", hint=self._hint))
                broken.add(breach.place)
        if not broken:
            return [item]
        mask = bytes(batch.places[row] not in broken for row in range(batch.count))
        return [item.narrowed(mask), *(problem for problem, _ in log)]
