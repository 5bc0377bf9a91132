"""What does the job, when a command line is a guess or comes from another tool."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import click

from tfr_cli.errors import DAMAGE_CODES, Problem, UsageError, near_miss
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.paths import is_url

if TYPE_CHECKING:
    from tfr_cli.cli.invocation import Invocation

_SORT = "Sort with `tfr sql 'select * from data order by FIELD' INPUT -o OUT`."
_ONE_RECORD = "Print record N, counted from 0, with `tfr cat INPUT --skip N -n 1`."
_BY_VALUE = "Find records by a value with `tfr cat INPUT --where 'id == 7'`."
_SOME_FIELDS = "Keep some fields with --fields a,b."
_LAST_OF_EACH = (
    "Keep each key's last record with "
    "`tfr sql 'select distinct on (KEY) * from data order by TIME desc' INPUT`."
)
_AVRO_JSON = "--from avro-json --schema FILE.avsc"

# Each key lists the guesses that get its hint.
_COMMANDS = {
    "show print dump read": "Did you mean 'cat'?",
    "wc": "Did you mean 'count'?",
    "check verify lint": "Did you mean 'validate'?",
    "shard reshard": "Did you mean 'split'?",
    "compare": "Compare records with `tfr diff A B`, and distributions with `tfr drift A B`.",
    "info inspect describe": "See the features with `tfr schema`, and their values with "
    "`tfr stats`.",
    "head": "Print the first records with `tfr cat INPUT -n 10`.",
    "tail": "Print the last records with `tfr cat INPUT --tail 10`.",
    "grep": "Find records with `tfr cat INPUT --where 'contains(text, \"word\")'`.",
    "filter": "Choose records with `tfr convert INPUT --where 'label == 1' -o OUT`.",
    "get": f"{_ONE_RECORD} {_BY_VALUE}",
    "sort": _SORT,
    "join": "Join by a key with `tfr sql 'select * from data join b using (id)' A --table b=B`. "
    "Put files end to end with `tfr merge A B -o OUT`.",
    "query": "Run a query with `tfr sql 'select count(*) from data' INPUT`.",
    "select cut": "Keep some fields with `tfr cat INPUT --fields a,b`.",
    "map": "Compute a field with `tfr convert INPUT --set 'n=chars(text)' -o OUT`.",
    "sample": "Take a random tenth with `tfr convert INPUT --sample 0.1 -o OUT`.",
    "shuffle": "Shuffle with `tfr convert INPUT --shuffle -o OUT`.",
    "uniq dedup": "Drop repeated records with `tfr convert INPUT --unique -o OUT`.",
    "extract": "Write a feature's bytes to files with `tfr cat INPUT --raw FEATURE -o DIR`.",
    "version": "See the version with `tfr --version`.",
    # The commands of avro-tools.
    "tojson": "Print JSON with `tfr cat INPUT`. For Avro's own JSON, add --to avro-json.",
    "fromjson": f"Read Avro's JSON with `tfr convert INPUT {_AVRO_JSON} -o OUT.avro`. "
    "For plain JSON, leave out --from avro-json.",
    "getschema": "Print the schema with `tfr schema INPUT --as avro`.",
    "getmeta": "See the codec and the metadata with `tfr schema INPUT`.",
    "concat": "Put files end to end with `tfr merge A B -o OUT`.",
    "recodec": "Change the codec with `tfr convert INPUT --codec snappy -o OUT.avro`.",
    "canonical": "Print the canonical form with `tfr schema FILE.avsc --as canonical`.",
    "fingerprint": "Print the fingerprint with `tfr schema FILE.avsc --as fingerprint`.",
    "fragtojson": "Print bare messages with `tfr cat INPUT --from avro-datum --schema FILE.avsc`.",
    "jsontofrag": f"Write bare messages with `tfr cat INPUT {_AVRO_JSON} --to avro-datum`.",
    "compile idl idl2schemata induce random fromtext totext tether rpcprotocol rpcreceive rpcsend "
    "trevni_meta trevni_random trevni_tojson": "tfr has nothing for that. Use avro-tools.",
}

# With the flag that the hint needs. A command that lacks that flag gets no such hint.
_FLAGS = {
    "--record --index --row --nth": ("--skip", "For record N, counted from 0, give --skip N -n 1."),
    "--map": (
        "--set",
        "Replace values with --set 'label=map(label, {2: 1})'. Rename a field with --rename.",
    ),
    "--sort --sort-by --order-by": ("--where", _SORT),
    "--filter --query": ("--where", "Choose records with --where 'label == 1'."),
    "--select --include": ("--fields", _SOME_FIELDS),
    "--keep": ("--fields", f"{_SOME_FIELDS} {_LAST_OF_EACH}"),
    "--keep-last": ("--unique-by", _LAST_OF_EACH),
    "--exclude": ("--drop", "Remove fields with --drop a,b."),
    "--head --first --take --max-records": ("--limit", "Take the first N records with -n N."),
    "--last": ("--tail", "Take the last N records with --tail N."),
    "--offset --start": ("--skip", "Pass over the first N records with --skip N."),
    "--samplerate": ("--sample", "Take a random tenth with --sample 0.1."),
    "--schema-file --reader-schema-file": ("--schema", "Give --schema FILE.avsc."),
    "--format --output-format": ("--to", "Name the output's format with --to."),
    "--input-format": ("--from", "Name the input's format with --from."),
    "--pretty": ("--no-pager", "Give --to pretty."),
    "--json": ("--to", "For JSON lines, give --to jsonl."),
    "--gzip": ("--compression", "Give --compression gzip, or end the output's name in .gz."),
    "--threads --workers": ("--jobs", "Set the number of threads with -j N."),
    "--recursive -r": ("--from", "Leave it out: a folder is read with its subfolders."),
    "--output --out -o": ("--json", "The result goes to stdout. Save it with `> FILE`."),
}
_NEVER_SUGGESTED = ("--unsafe-pickle", "--force")  # Each can do harm if taken on trust.


def no_such_command(name: str, commands: Sequence[str]) -> UsageError:
    hint = next((hint for names, hint in _COMMANDS.items() if name in names.split()), None)
    if not hint and (meant := near_miss(name, commands)):
        hint = f"Did you mean '{meant}'?"
    if not hint and (os.path.exists(name) or is_url(name)):
        hint = f"Put a command first, as in `tfr cat {shlex.quote(name)}`."
    hint = hint or "See the commands with `tfr --help`."
    return UsageError(f"there is no command named '{name}'", hint)


def no_such_option(flag: str, context: click.Context, flags: Collection[str]) -> UsageError:
    """`flags` are those that the command has."""
    command = context.command_path
    hint = _instead_of(flag, flags, context) or f"See `{command} --help`."
    return UsageError(f"`{command}` has no option {flag}", hint)


def _instead_of(flag: str, flags: Collection[str], context: click.Context) -> str | None:
    if not context.parent:
        return _near_flag(flag, flags) or "An option goes after the command: `tfr cat INPUT -n 3`."
    if flag == "--record" and "--records" in flags:
        return "Did you mean --records?"
    if flag == "--out" and "--output" in flags:
        return "Did you mean --output?"
    if flag == "-r" and "--raw" in flags:
        return "Folders are read with their subfolders. For bare text, pipe into `jq -r .FIELD`."
    if flag in ("-o", "--out", "--output") and "--html" in flags:
        return "Write a page with --html FILE, or save the text with `> FILE`."
    for names, (needed, hint) in _FLAGS.items():
        if flag in names.split():  # It is no typo, so no similar flag is offered.
            return hint if needed in flags else None
    if flag not in _NEVER_SUGGESTED and (owners := _commands_with(flag, context.parent)):
        return f"It is an option of {', '.join(owners)}."
    return _near_flag(flag, flags)


def _near_flag(flag: str, flags: Collection[str]) -> str | None:
    """The dashes are left out, or they would make any two short flags alike."""
    meant = near_miss(flag.lstrip("-"), sorted(one[2:] for one in flags if one.startswith("--")))
    return f"Did you mean --{meant}?" if meant and f"--{meant}" not in _NEVER_SUGGESTED else None


def _commands_with(flag: str, root: click.Context) -> list[str]:
    group = root.command
    assert isinstance(group, click.Group)
    commands = {name: group.get_command(root, name) for name in group.list_commands(root)}
    return [
        name
        for name, command in commands.items()
        if command and any(flag in param.opts for param in command.params)
    ]


def no_output(command: str, paths: Sequence[str]) -> UsageError:
    """A last path that exists may well be an input, so it is not offered as the output."""
    hint = f"Name it with -o, as in `{command} INPUT -o OUT`."
    if len(paths) > 1 and (paths[-1] == STDIO or not os.path.exists(paths[-1])):
        hint = _as_output(paths[-1])
    return UsageError("the output is not named: -o/--output is missing", hint)


def _as_output(path: str) -> str:
    return f"If {path} is the output, give -o {shlex.quote(path)}."


def hint_for(problem: Problem, run: Invocation) -> str:
    """The problem's own hint, unless the command line shows a likelier cause."""
    hint, place = run.notices.fitted(problem.hint), problem.place
    if not place:
        return hint
    is_last_of_several = len(run.inputs) > 1 and place.path == run.inputs[-1]
    is_absent = problem.code == "unreadable" and problem.message == "no such file or folder"
    if is_last_of_several and is_absent and run.could_take_output:
        is_named = any(hint == f"Did you mean {path}?" for path in run.inputs)
        return f"{'Check the path.' if is_named else hint} {_as_output(place.path)}"
    is_at_start = problem.code in DAMAGE_CODES and not (place.record or place.offset)
    if is_at_start and (form := run.given.get("from_")):
        return f"{hint} If the file is not {form}, leave out --from.".strip()
    return hint
