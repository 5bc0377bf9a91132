"""What the page has chosen to see: its plan, and the command that writes the same records."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.conversion_check import ConversionCheck
from tfr_cli.errors import Problem
from tfr_cli.formats import FORMATS, PRINTED_FORMAT
from tfr_cli.formats.tfds.folder import tfds_folders
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import Needs, Plan, make_plan
from tfr_cli.redaction import without_secrets
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import ALL
from tfr_cli.steps.base import Chunk, Context, Flow, Pass, Scope, Step
from tfr_cli.steps.rejects import SetAside
from tfr_cli.storage.base import STDIO


class Choice(NamedTuple):
    """It narrows what the command line has chosen."""

    split: str = ""
    where: str = ""
    only_broken: bool = False  # The records that break the contract.

    def plan(self, dataset: Dataset, settings: Settings, check: ConversionCheck | None) -> Plan:
        """A contract is left out of the plan, since that would refuse the records that break it."""
        where = (*settings.where, self.where) if self.where else settings.where
        settings = settings.replace(where=where, schema=None if check else settings.schema)
        plan = make_plan(dataset, settings, Needs(minds_splits=False))
        if not (check and self.only_broken):
            return plan
        broken = _Broken(settings, check.contract)
        broken.prepare(Context(dataset, plan.options, [], False, check))
        return plan._replace(steps=[*plan.steps, broken])


class _Broken(Step):
    """Keeps the records that --rejects would set aside for breaking the contract."""

    flag = "--schema"

    def __init__(self, settings: Settings, contract: Contract) -> None:
        self._set_aside = SetAside(settings)
        if any(rule.unique for _, rule in contract.rules()):
            self.scope = Scope.PREFIX

    def prepare(self, context: Context) -> None:
        self._set_aside.prepare(context)

    def run(self, flow: Flow, state: Pass) -> Flow:
        for item in self._set_aside.run(flow, state):
            if isinstance(item, Problem):
                if item.code != "set-aside":
                    yield item
            elif item.rejected and item.rejected.rows:
                yield Chunk(item.rejected.whole.take(item.rejected.rows), item.input)


class CommandLine(NamedTuple):
    """The words that `tfr view` was given, apart from those that only it takes."""

    inputs: Sequence[str] = ()
    options: Sequence[str] = ()
    contract: Sequence[str] = ()  # --schema and its like, if that is a contract.

    def without_contract(self) -> CommandLine:
        """For a --schema that is an Avro schema, by which the records are read."""
        return CommandLine(self.inputs, [*self.options, *self.contract])

    @property
    def title(self) -> str:
        names = ["stdin" if path == STDIO else without_secrets(path) for path in self.inputs]
        return " ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1:,} more"

    @property
    def shown_options(self) -> str:
        return _joined([*self.options, *self.contract])

    def writing(
        self, choice: Choice, dataset: Dataset, settings: Settings, is_damaged: bool
    ) -> str:
        """The command that writes the chosen records to a file."""
        suffix = _suffix(dataset)
        output = f"selection{suffix}"
        inputs = [
            f"./{path}" if path.startswith("-") and path != STDIO else path for path in self.inputs
        ]
        words = ["tfr", "convert", *inputs, *self.options]
        folder = () if choice.only_broken else _folder_output(choice, dataset, settings)
        # A folder keeps its splits apart, which changes nothing if each record is judged alone.
        keeps_splits = folder and choice.split == ALL
        if choice.split and not (settings.split or keeps_splits):
            words += ["--split", choice.split]
        if is_damaged and not settings.skip_corrupt:
            words.append("--skip-corrupt")
        if choice.where:
            words += ["--where", choice.where]
        if not choice.only_broken:
            return _joined([*words, *(folder or ("-o", output))])
        set_aside = [*self.contract, "--rejects", output, "-o", f"sound{suffix}"]
        if not (choice.where or self.options):
            return _joined([*words, *set_aside])
        # --rejects would also take what a filter drops.
        chosen = f"chosen{suffix}"
        steps = [*words, "-o", chosen], ["tfr", "convert", chosen, *set_aside]
        return "\n".join(map(_joined, steps))


def _folder_output(choice: Choice, dataset: Dataset, settings: Settings) -> Sequence[str]:
    """For a TFDS or Hugging Face folder, whose features a plain file would lose."""
    if not choice.split or any(one.step and one.flag != "--where" for one in settings.given()):
        return ()
    if tfds_folders(dataset.inputs[:1], dataset.has_tfds_info):
        return "--to", "tfds", "-o", "selection/1.0.0"
    return "--to", "hf", "-o", "selection"


def _suffix(dataset: Dataset) -> str:
    """The input's own, where the records can be copied."""
    suffixes = FORMATS[dataset.formats()[0]].suffixes if dataset.inputs else ()
    if dataset.options.unpacking or not suffixes:
        return FORMATS[PRINTED_FORMAT].suffixes[0]
    return suffixes[0]


def _joined(words: list[str]) -> str:
    words = list(map(without_secrets, words))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
