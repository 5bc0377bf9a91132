"""Messages are written for the command line. For Python, their flags become keywords here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tfr_cli.errors import TfrError
from tfr_cli.hints import without_options
from tfr_cli.options.table import OPTIONS, For, Option, flags_lacking
from tfr_cli.options.values import PATH, SWITCH

_OUTPUT = Option("-o --output OUT", PATH, For(0), "")  # An argument of `write`.
_BY_FLAG = {flag: option for option in (*OPTIONS, _OUTPUT) for flag in option.flags}
# A command in backticks keeps its flags, and what is in quotes is the user's own text.
_KEPT = r"`[^`]*`|(?<!\w)'[^']*'"
_FLAG = r"(?<![^\s(])(?:-[a-z]/)?(--[a-z][a-z0-9-]*|-[a-z])(?![\w/=-]|\.\w)"
_NEXT_WORD = r" (?:'([^']*)'|([^\s']*[^\s'.,:;]))"


def with_keywords(text: str) -> str:
    """`give --allow empty` becomes `give allow="empty"`."""
    pieces, done, flags = [], 0, re.compile(f"{_KEPT}|{_FLAG}")
    for match in flags.finditer(text):
        if (option := _BY_FLAG.get(match[1])) and match.start() >= done:
            keyword, end = _spelt(option, text, match.end())
            pieces += [text[done : match.start()], keyword]
            done = end
    return "".join(pieces) + text[done:]


def _spelt(option: Option, text: str, end: int) -> tuple[str, int]:
    """The keyword, with the value that follows its flag if one does, and where that ends."""
    if option.kind is SWITCH:
        return f"{option.keyword}=True", end
    word = re.compile(_NEXT_WORD).match(text, end)
    if word and word[2] and re.fullmatch(r"\d[\d,]*|N", word[2]):
        return f"{option.keyword}={word[2].replace(',', '_')}", word.end()
    if word and (word[1] is not None or _is_value(word[2], option)):
        value = word[2] or word[1]
        quote = "'" if '"' in value else '"'
        return f"{option.keyword}={quote}{value}{quote}", word.end()
    return f"`{option.keyword}`", end


def _is_value(word: str, option: Option) -> bool:
    """As against the next word of the sentence."""
    is_plain_word = word.replace("-", "").isalpha() and not word.isupper()
    return word in (option.kind.choices or ()) or not (is_plain_word or word.startswith(("-", "(")))


@cache
def lacking_in_python(job: str) -> frozenset[str]:
    return flags_lacking(job) | {"--debug", "--files-from"}


def reword(error: TfrError, job: str = "read") -> None:
    problem = error.problem
    message = with_keywords(problem.message)
    hint = with_keywords(without_options(problem.hint, lacking_in_python(job)))
    error.problem = problem._replace(message=message, hint=hint)
    error.args = (message, hint, *error.args[2:])
    if hint:  # `str` leaves it out, and a traceback shows the notes.
        error.__notes__ = [hint]


@contextmanager
def naming_keywords(job: str = "read") -> Iterator[None]:
    """Rewords the errors that pass through it. It is also a decorator."""
    try:
        yield
    except TfrError as error:
        reword(error, job)
        raise
