"""Finding frames again after damage: nothing sound is lost unannounced, and nothing is made up."""

from tests.fuzz import framing, scans
from tests.fuzz.kit import Choices, Wounds
from tests.support import frame
from tfr_cli.formats.tfrecord.frames import Frames


def seeds(random):
    return (random.randbytes(random.randrange(40, 300)) for _ in range(40))


def check(data):
    choices = Choices(data)
    flat, keep, scaled = choices.one_in(3), not choices.one_in(3), choices.one_in(3)
    step, cuts = 1 + choices.below(40), [choices.below(65536) for _ in choices.some(4)]
    wounds, parts = Wounds(choices, 1 + choices.below(4)), []
    while choices and len(parts) < 24:
        parts.append(frame(framing.payload(choices)) if flat else framing.part(choices))
    file = wounds.hit(b"".join(parts))

    # When scaled, a record of 49 bytes is one too large to hold, which a pipe cannot go back over.
    framing.set_lookahead(48 if scaled else framing.LOOKAHEAD)
    options = framing.options(48 if scaled else None, keep=keep)
    largest = options.limits.record if keep else None
    pieces = framing.read_pieces(file, 0, largest)
    if scaled:
        framing.read_pieces(file, step, largest)
    else:
        _assert_none_hidden(file, pieces)
        scans.assert_pipe_agrees(file, options, step)
    scans.assert_spans_agree(file, options, cuts)


def _assert_none_hidden(file, pieces):
    """Each sound frame is read, or is counted among the lost bytes, or overlaps another."""
    sound = framing.sound_frames(file)
    for start, end in sound:
        piece = next(piece for piece in pieces if piece.end > start)
        if isinstance(piece, Frames):
            continue
        if end <= piece.end:
            assert piece.frames_inside, (start, end, piece, file)
        else:  # Only a record whose end was confirmed may cut through a frame.
            assert piece.length == piece.end - piece.start - 16, (start, end, piece, file)
