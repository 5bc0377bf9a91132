"""How a CSV file is spelled, as the options for text input say it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tfr_cli.errors import UsageError

# In the order in which a tie is settled. The last is Hive's.
DELIMITERS = ",;\t|\x01"


class Dialect(NamedTuple):
    columns: tuple[str, ...] = ()
    no_header: bool = False
    skip_lines: int = 0
    quote: str | None = None  # None: the usual one, though nobody said so. Empty: there is none.
    escape: str = ""
    nulls: frozenset[str] = frozenset()

    @classmethod
    def checked(
        cls,
        columns: Sequence[str],
        no_header: bool,
        skip_lines: int,
        quote: str | None,
        escape: str | None,
        nulls: Sequence[str],
    ) -> "Dialect":
        names = tuple(name.strip() for text in columns for name in text.split(","))
        if "" in names or len(set(names)) < len(names):
            hint = "Give each column a name of its own, with one comma between them: a,b,c."
            raise UsageError("--columns has an empty name, or one name twice", hint)
        if quote is not None:
            quote = "" if quote.lower() == "none" else one_character("--quote", quote)
        escape = "" if escape is None else one_character("--escape", escape)
        if escape and quote == "":
            raise UsageError("--escape is for text inside quotes", "Leave out --quote none.")
        if escape == (quote or '"'):
            escape = ""  # A quote that is written twice is always understood.
        return cls(names, no_header or bool(names), skip_lines, quote, escape, frozenset(nulls))

    @property
    def stated(self) -> bool:
        """Whether an option says that the text input is CSV."""
        return self != Dialect()

    @property
    def quote_sign(self) -> str:
        return '"' if self.quote is None else self.quote


def one_character(option: str, text: str) -> str:
    r"""It may be spelled `tab`, `\t`, or by its code as Hive and Spark do: `\001`, `\x01`."""
    character = text
    if text.lower() in (r"\t", "tab"):
        character = "\t"
    elif text == "\\\\":
        character = "\\"
    elif re.fullmatch(r"\\([0-3][0-7]{2}|x[0-9a-fA-F]{2}|u00[0-9a-fA-F]{2})", text):
        character = text.encode().decode("unicode_escape")
    if len(character) != 1 or character in "\r\n\0":
        hint = r"Give one character, such as ';', or 'tab', or a code such as '\x01'."
        raise UsageError(f"{option} cannot be {text!r}", hint)
    return character


def checked_delimiter(text: str, dialect: Dialect = Dialect()) -> str:  # noqa: B008
    delimiter = one_character("--delimiter", text)
    if delimiter in (dialect.quote_sign, dialect.escape):
        hint = "Give one character, such as ';', or 'tab'."
        raise UsageError(f"{delimiter!r} cannot both separate the cells and quote them", hint)
    return delimiter
