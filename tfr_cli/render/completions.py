"""Completion scripts. They hold all that they offer, so a tab starts Python only for features."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

_HEADER = "# Completion for tfr. Made by `tfr completion {}`."
_FEATURES = "command tfr __features --"


class Parameter(NamedTuple):
    """An option, or with no flags the arguments."""

    flags: Sequence[str]
    help: str
    takes_value: bool
    choices: Sequence[str]
    is_path: bool
    is_feature: bool = False


class Verb(NamedTuple):
    """A command, or with no name what comes before one."""

    name: str
    help: str
    parameters: Sequence[Parameter]


def _summary(help: str) -> str:
    """The first clause, in characters that need no escape in any of the shells."""
    return re.sub(r"[^\w ,./=-]", "", re.split(r"[.:](?: |$)| \(", help)[0])


def _bash(verbs: Sequence[Verb]) -> Iterator[str]:
    yield _HEADER.format("bash")
    yield "_tfr() {"
    yield "  local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]}"
    yield "  local verb= word flags= words= features="
    yield "  if [[ $cur == = ]]; then cur="
    yield "  elif [[ $prev == = ]]; then prev=${COMP_WORDS[COMP_CWORD - 2]}; fi"
    yield '  for word in "${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do'
    yield "    if [[ $word != -* ]]; then verb=$word; break; fi"
    yield "  done"
    yield '  case "$verb" in'
    for verb in verbs:
        flags = " ".join(flag for parameter in verb.parameters for flag in parameter.flags)
        yield f'    "{verb.name}")'
        yield f'      flags="{flags}"'
        yield '      case "$prev" in'
        for parameter in sorted(verb.parameters, key=lambda parameter: not parameter.flags):
            if parameter.is_feature:
                yield f"        {'|'.join(parameter.flags)}) features=1 ;;"
            elif parameter.takes_value and not parameter.is_path:
                pattern = "|".join(parameter.flags) or "*"
                yield f'        {pattern}) words="{" ".join(parameter.choices)} " ;;'
        yield "      esac ;;"
    yield "  esac"
    yield "  if [[ $cur == -* ]]; then words=$flags; fi"
    yield "  if [[ $words ]]; then"
    yield '    COMPREPLY=($(compgen -W "$words" -- "$cur"))'
    yield "  elif [[ $features ]]; then"
    yield "    COMPREPLY=()"
    yield "    while IFS= read -r word; do"  # Not by compgen, which would expand a name's $(...).
    yield '      printf -v word %q "$word"; COMPREPLY+=("${word//\\\\,/,}")'
    yield f'    done < <({_FEATURES} "$COMP_LINE" "$cur" 2>/dev/null)'
    yield "  else"
    yield "    local IFS=$'\\n'"
    yield '    COMPREPLY=($(compgen -f -- "$cur"))'
    yield "    compopt -o filenames -o default 2>/dev/null || true"
    yield "  fi"
    yield "}"
    yield "complete -F _tfr tfr"


def _zsh_specs(verb: Verb) -> Iterator[str]:
    for parameter in verb.parameters:
        choices = f"({' '.join(parameter.choices)})" if parameter.choices else " "
        action = "_files" if parameter.is_path else choices
        action = "_tfr_features" if parameter.is_feature else action
        if not parameter.flags and verb.name:
            yield f"'*:argument:{action}'"
        for flag in parameter.flags:
            joiner = "" if not parameter.takes_value else "=" if flag.startswith("--") else "+"
            value = f":value:{action}" if parameter.takes_value else ""
            yield f"'*{flag}{joiner}[{_summary(parameter.help)}]{value}'"


def _zsh(verbs: Sequence[Verb]) -> Iterator[str]:
    top, *commands = verbs
    yield "#compdef tfr"
    yield _HEADER.format("zsh")
    yield "_tfr_features() {"
    yield f'  compadd -- ${{(f)"$({_FEATURES} "$words" "$PREFIX" 2>/dev/null)"}}'
    yield "}"
    yield "_tfr() {"
    yield '  local curcontext="$curcontext" state line'
    yield "  local -a verbs=("
    yield from (f"    '{verb.name}:{_summary(verb.help)}'" for verb in commands)
    yield "  )"
    yield "  _arguments -C \\"
    yield from (f"    {spec} \\" for spec in _zsh_specs(top))
    yield "    '1:command:{_describe command verbs}' '*::argument:->arguments' && return"
    yield "  [[ $state == arguments ]] || return 1"
    yield "  case $words[1] in"
    for verb in commands:
        yield f"    {verb.name}) _arguments -s \\"
        yield " \\\n".join(f"      {spec}" for spec in _zsh_specs(verb)) + " ;;"
    yield "  esac"
    yield "}"
    yield 'if [[ $funcstack[1] == _tfr ]]; then _tfr "$@"; else compdef _tfr tfr; fi'


def _fish(verbs: Sequence[Verb]) -> Iterator[str]:
    yield _HEADER.format("fish")
    yield "function __tfr_features"
    yield "  set -l word (commandline -ct | string replace -r -- '^--[^=]*=' '')"
    yield f'  {_FEATURES} (commandline -p | string collect) "$word" 2>/dev/null'
    yield "end"
    yield "complete -c tfr -n __fish_use_subcommand -f"
    for verb in verbs:
        when = "__fish_use_subcommand"
        if verb.name:
            yield f"complete -c tfr -n {when} -a {verb.name} -d '{_summary(verb.help)}'"
            when = f"'__fish_seen_subcommand_from {verb.name}'"
        for parameter in verb.parameters:
            words = [
                f"-l {f[2:]}" if f.startswith("--") else f"-s {f[1:]}" for f in parameter.flags
            ]
            if parameter.flags:
                words.append(f"-d '{_summary(parameter.help)}'")
            if parameter.takes_value:
                words += ["-r"] * bool(parameter.flags) + ["-F" if parameter.is_path else "-f"]
            if parameter.is_feature:
                words.append("-a '(__tfr_features)'")
            if parameter.choices:
                words.append(f"-a '{' '.join(parameter.choices)}'")
            if parameter.flags or (parameter.choices and verb.name):
                yield f"complete -c tfr -n {when} {' '.join(words)}"


SHELLS: dict[str, Callable[[Sequence[Verb]], Iterator[str]]] = {
    "bash": _bash,
    "zsh": _zsh,
    "fish": _fish,
}
