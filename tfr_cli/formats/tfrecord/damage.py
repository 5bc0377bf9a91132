"""Puts damage to a TFRecord file into words."""

import re

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.base import Reader
from tfr_cli.formats.diagnosis import unrecognised
from tfr_cli.formats.tfrecord.frames import Damage
from tfr_cli.native.frames.framing import FRAMING, HEADER

_RESCUE = "Copy the file again, or keep its intact records with `tfr repair`."
_CUT_SHORT = f"A copy was cut short, or the writer was never closed. {_RESCUE}"
_SECTOR = 512


def explain(damage: Damage, place: Place, reader: Reader) -> Problem:
    if damage.failure:
        problem = damage.failure.problem
    elif damage.code == "limit":
        limits = reader.options.limits
        problem = limits.exceeded("record", f"a record of {damage.length:,} bytes").problem
    elif damage.code == "truncated" and not _is_short_text(damage):
        problem = Problem("truncated", _truncation(damage), _CUT_SHORT)
    elif _is_short_text(damage) or (_holds_no_frame(damage) and not _zeros(damage)):
        head, source = bytes(damage.evidence), reader.source
        problem = unrecognised(head, len(head) == damage.end, place.path, source.compression)
    else:
        problem = Problem(damage.code, _checksum_failure(damage) + _zeros(damage), _RESCUE)
    details = {"frames_inside": damage.frames_inside} if damage.frames_inside else None
    return problem._replace(place=place, end=damage.end, details=details)


def _holds_no_frame(damage: Damage) -> bool:
    return damage.code == "length-crc" and damage.start == 0 and not damage.resumed


def _is_short_text(damage: Damage) -> bool:
    """As the start of a header, five letters would be a length of over 100 GB."""
    return damage.start == 0 and re.fullmatch(rb"[ -~\r\n]{5,11}", damage.evidence) is not None


def _truncation(damage: Damage) -> str:
    present = damage.end - damage.start
    if damage.length is None:
        return (
            f"the file ends after {present} of the {HEADER} bytes of a record's header "
            "(TensorFlow would ignore this silently)"
        )
    return (
        f"the record needs {damage.length + FRAMING:,} bytes, but only {present:,} are there "
        f"(TensorFlow reports it at {damage.start})"
    )


def _checksum_failure(damage: Damage) -> str:
    if damage.code == "length-crc":
        return f"the record's length fails its checksum (TensorFlow reports it at {damage.start})"
    return f"the payload fails its checksum (TensorFlow reports it at {damage.start + HEADER})"


def _zeros(damage: Damage) -> str:
    """Names a zero-filled region: one that covers a checksum, or else fills a disk sector."""
    evidence = damage.evidence
    checksum = HEADER if damage.code == "length-crc" else (damage.length or 0) + FRAMING
    for run in re.finditer(rb"\0{%d,}" % HEADER, evidence):
        size = run.end() - run.start()
        if size >= _SECTOR or run.start() <= checksum - 4 < checksum <= run.end():
            more = "at least " if run.end() == len(evidence) < damage.end - damage.start else ""
            return (
                f"; there is a zero-filled region of {more}{size:,} bytes at offset "
                f"{damage.start + run.start()}, as a crash or an unfinished download leaves"
            )
    return ""
