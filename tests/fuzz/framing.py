"""Building TFRecord files from choices, and the rules that any reading of one obeys."""

import re

from tests.fuzz.kit import Pipe
from tests.support import frame, header, masked_crc, payloads_of
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.tfrecord import crc, frame_search, frames, window
from tfr_cli.formats.tfrecord.frames import FrameReader, Frames
from tfr_cli.limits import Limits

LOOKAHEAD = frames.LOOKAHEAD
# Small files must meet the edges of buffers too.
window.CHUNK = frames.CHUNK = frames._EVIDENCE = 64
crc._STEP = 8


def set_lookahead(size):
    frames.LOOKAHEAD = frame_search.LOOKAHEAD = size


def options(largest=None, **more):
    limits = Limits(record=largest) if largest else Limits()
    return ReadOptions("tfrecord", "none", "bytes", DecoderOptions(limits), **more)


def payload(choices):
    return choices.blob(20) * choices.pick([1, 1, 1, 1, 1, 9])


def part(choices, depth=2):
    """A record, one that holds others, or something that only looks like one."""
    match choices.below(10):
        case 5 | 6 if depth:
            return frame(b"".join(part(choices, depth - 1) for _ in choices.some(3)))
        case 7:
            return header(choices.below(256) << choices.pick([0, 0, 0, 0, 8, 20, 30, 33, 56]))
        case 8:
            return choices.blob(24)
        case 9:
            return frame(payload(choices))[:-4] + choices.exactly(4)
    return frame(payload(choices))


def sound_end(data, at, verify=True):
    """Where the frame at `at` ends, if there is one."""
    length = int.from_bytes(data[at : at + 8], "little")
    end = at + length + 16
    if end > len(data) or not data.startswith(header(length), at):
        return None
    return end if not verify or masked_crc(data[at + 12 : end - 4]) == data[end - 4 : end] else None


def sound_frames(data):
    """Every frame at any offset."""
    starts = (match.start() for match in re.finditer(rb"(?s)(?=..\0{6})", data))
    return [(at, end) for at in starts if (end := sound_end(data, at))]


def read_pieces(data, step, largest, verify=True, recover=True):
    """With a `step`, as from a pipe. Checks that the pieces join up and hold what they claim."""
    source = window.Window(Pipe(data, step or len(data)), 0, None if step else len(data))
    pieces, at = [], 0
    for piece in FrameReader(source, largest, verify, recover).read(0, None):
        assert at == piece.start < piece.end, (at, piece)
        pieces.append(piece)
        at = piece.end
    # Only now, since a view that was handed out must never change.
    for piece in pieces:
        held = data[piece.start : piece.end]
        if not isinstance(piece, Frames):
            assert held.startswith(piece.evidence), piece
            continue
        assert piece.data == held or (largest is None and not piece.data), piece
        if verify:
            payloads = payloads_of(held)
            assert len(payloads) == piece.records, piece
            assert largest is None or max(map(len, payloads)) <= largest, piece
    assert at == len(data) or not (recover or isinstance(pieces[-1], Frames)), (at, len(data))
    return pieces
