"""TFRecord frames, as far as the first damage, against a reader of a few lines."""

from array import array
from itertools import pairwise

from tests.fuzz import framing, scans
from tests.fuzz.kit import Choices, Wounds
from tests.support import frame, frames
from tfr_cli.formats.tfrecord.frames import Frames
from tfr_cli.native.frames.framing import frame_offsets, pack_frames, split_frames
from tfr_cli.native.frames.index import index_ends, index_lines
from tfr_cli.native.frames.records import gather


def seeds(random):
    return (random.randbytes(random.randrange(20, 200)) for _ in range(40))


def check(data):
    choices = Choices(data)
    verify, keep = not choices.one_in(3), not choices.one_in(3)
    largest, step = choices.pick([2**31 - 1, 2**31 - 1, 10, 100]), 1 + choices.below(40)
    cuts = [choices.below(65536) for _ in choices.some(3)]
    wounds, parts = Wounds(choices, choices.pick([0, 0, 1, 2])), []
    while choices and len(parts) < 30:
        long = choices.one_in(32)  # The CRC takes long payloads in several lanes.
        repeats = choices.below(2000) if long else 0
        parts.append(frame(choices.blob(15) * repeats) if long else framing.part(choices))
    file = wounds.hit(b"".join(parts))
    step += len(file) // 64

    bounds = [0]
    while (end := framing.sound_end(file, bounds[-1], verify)) and (
        not keep or end - bounds[-1] - 16 <= largest
    ):
        bounds.append(end)
    for lookahead in (48, framing.LOOKAHEAD):
        framing.set_lookahead(lookahead)
        pieces = framing.read_pieces(file, step, largest if keep else None, verify, recover=False)
        runs = [piece for piece in pieces if isinstance(piece, Frames)]
        assert sum(run.records for run in runs) == len(bounds) - 1
        assert [piece.start for piece in pieces[len(runs) :]] == bounds[-1:] * (
            bounds[-1] < len(file)
        )
    options = framing.options(largest, verify=verify, keep=keep, recover=False)
    scans.assert_pipe_agrees(file, options, step)
    scans.assert_spans_agree(file, options, cuts)
    _check_loops(file[: bounds[-1]], bounds, cuts, wounds)


def _check_loops(sound, bounds, cuts, wounds):
    records = [sound[start:end] for start, end in pairwise(bounds)]
    payloads, offsets = [record[12:-4] for record in records], array("Q", bounds)
    assert frame_offsets(memoryview(sound)) == offsets.tobytes()
    assert split_frames(memoryview(sound)) == payloads
    assert pack_frames(payloads) == frames(payloads)
    rows = array("Q", [cut % len(records) for cut in cuts if records])
    assert gather(memoryview(sound), offsets, rows)[0] == b"".join(records[row] for row in rows)
    lines = index_lines(offsets.tobytes(), 0)
    assert index_ends(memoryview(lines), 0) == (offsets[1:].tobytes(), len(lines))
    index_ends(memoryview(wounds.hit(lines)), 0)
