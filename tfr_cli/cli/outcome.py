"""How the commands that write end."""

from tfr_cli.cli import exits
from tfr_cli.cli.invocation import Invocation
from tfr_cli.engine.selection.tally import CONTRACT, Tally
from tfr_cli.formats import FORMATS
from tfr_cli.operations.convert import Written
from tfr_cli.render.text import plural
from tfr_cli.storage.base import STDIO


def conclude(run: Invocation, written: Written, noun: str = "record") -> int:
    paths = list(written.files)
    if paths != [STDIO] and not run.quiet:
        where = paths[0] if len(paths) == 1 else plural(len(paths), "file")
        if len(paths) > 1:
            where += f": {paths[0]} {'and' if len(paths) == 2 else '…'} {paths[-1]}"
        line = f"Wrote {plural(sum(written.files.values()), noun)} to {where}"
        if written.format:
            line += f" as {FORMATS[written.format].title}"
        if written.parts:
            line += f" ({', '.join(f'{name} {count:,}' for name, count in written.parts.items())})"
        if written.tally and written.tally.chose_by_value:
            line += f". {_account(written.tally)}"
        run.tell("", line)
    if written.rejects and not run.quiet:
        run.tell("", f"Set aside {plural(written.rejects[1], 'record')} in {written.rejects[0]}")
    broke_contract = written.tally and CONTRACT in written.tally.dropped
    return exits.DROPPED if written.dropped or broke_contract else exits.CLEAN


def _account(tally: Tally) -> str:
    line = f"Read {tally.read:,}, kept {tally.kept:,}, dropped {tally.read - tally.kept:,}"
    if len(dropped := tally.dropped) > 1:
        return f"{line} ({', '.join(f'{count:,} by {step}' for step, count in dropped.items())})"
    return " by ".join([line, *dropped])
