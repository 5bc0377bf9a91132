"""Fits a hint to the command or function that is running.

Hints are written deep in the readers, which serve every job, so one may offer an option that this
job does not take.
"""

import re
from collections.abc import Set

# What is in quotes is the user's own text, and what is in backticks is another command.
_QUOTED = r"`[^`]*`|(?<!\w)'[^']*'"
_FLAG = re.compile(rf"{_QUOTED}|(?<![\w=/-])(--[a-z][a-z0-9-]*)")
_SENTENCE_END = re.compile(rf"{_QUOTED}|((?<=[.?]) (?=[A-Z`]))")
_ALTERNATIVE = re.compile(rf"{_QUOTED}|(, or | or (?=--)|; )")


def without_options(hint: str, lacking: Set[str]) -> str:
    """`hint` without each alternative, or else each sentence, that needs one of these flags."""
    if not (needed := _needed(hint, lacking)):
        return hint
    if "--skip-corrupt" in lacking:  # A check cannot pass over damage, but a copy can.
        hint = hint.replace("with --skip-corrupt.", "with `tfr convert --skip-corrupt`.")
    sentences = (_usable_part(sentence, lacking) for sentence in _sentences(hint))
    if kept := " ".join(filter(None, sentences)):
        return kept
    if needed == "--debug":
        return ""
    return f"First rewrite the data with `tfr convert`, which has {needed}."


def _needed(text: str, lacking: Set[str]) -> str | None:
    return next((match[1] for match in _FLAG.finditer(text) if match[1] in lacking), None)


def _sentences(text: str) -> list[str]:
    gaps = [match.start() for match in _SENTENCE_END.finditer(text) if match[1]]
    starts = [0, *(gap + 1 for gap in gaps)]
    return [text[start:end] for start, end in zip(starts, [*gaps, len(text)], strict=True)]


def _usable_part(sentence: str, lacking: Set[str]) -> str:
    if not _needed(sentence, lacking):
        return sentence
    starts = [sentence[: match.start()] for match in _ALTERNATIVE.finditer(sentence) if match[1]]
    usable = [start for start in starts if not _needed(start, lacking)]
    return f"{usable[-1]}." if usable else ""
