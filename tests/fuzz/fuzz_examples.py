"""Example's wire format: every compiled function against its twin, and values against protobuf."""

import math
import struct
from base64 import b64encode

from tests.fuzz.example_inputs import NAMES, Builder
from tests.fuzz.kit import Choices, Wounds, assert_same, strict_json
from tests.support import example, frame, frames, sequence_example
from tfr_cli.decoders import wire
from tfr_cli.decoders.example import ROW_TYPES, UNKNOWN_FIELDS
from tfr_cli.decoders.messages import DecodeError, has_unknown_fields, message_class
from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, SequenceExample
from tfr_cli.native.example import contract, diff, profile
from tfr_cli.native.example import views as examples
from tfr_cli.native.example import wire as flags
from tfr_cli.native.example.projection import project_examples
from tfr_cli.native.example.wire import FLOAT, INT64
from tfr_cli.native.example.writer import frame_examples
from tfr_cli.native.stats import sketches as stats
from tfr_cli.native.stats import vectors

_CLASSES = (BytesList, FloatList, Int64List, Example, SequenceExample)
_RAW = bytes([3, 0, 0, 0, 0, 0])
# For each message, the types of its fields that are messages.
_INSIDE = {
    "SequenceExample": {1: "Features", 2: "FeatureLists"},
    "Features": {1: "entry"},
    "entry": {2: "Feature"},
    "FeatureLists": {1: "list entry"},
    "list entry": {2: "FeatureList"},
    "FeatureList": {1: "Feature"},
    "Feature": dict.fromkeys((1, 2, 3), "list"),
    "list": {},
}


def seeds(random):
    yield _RAW + example(a=[1, -1], b=[0.5], c=["café", "x"], d=None, e=float)
    yield _RAW + sequence_example({"a": [1]}, {"b": [[1.0, 2.0], None], "c": [[b"\xff"]]})
    yield from (random.randbytes(random.randrange(20, 200)) for _ in range(40))


def check(data):
    choices = Choices(data)
    raw, settings = choices.one_in(4), Choices(choices.exactly(5))
    if raw:
        payloads = [choices.rest()]
    else:
        wounds, builder = Wounds(choices, choices.one_in(6)), Builder(choices)
        payloads = [builder.payload() for _ in range(choices.pick([1, 2, 3, 12])) if choices]
        payloads[-1:] = map(wounds.hit, payloads[-1:])
    # Each function parses every record again, so an input goes to just one family of them.
    family = settings.pick([_values, _values, _views, _profile, _contract, _stats, _diff, _project])
    family(payloads, Choices(settings.rest() + data[::-1]))


def _reject(settings):
    return settings.pick([0, 0, UNKNOWN_FIELDS, flags.SEQUENCE, flags.SPLIT_LIST, 511])


def _framed(payloads):
    return memoryview(frames(payloads))


def _values(payloads, settings):
    for payload in payloads:
        found = flags.inspect_example(memoryview(payload))
        try:
            message = message_class("SequenceExample").FromString(payload)
        except DecodeError:
            assert found == flags.MALFORMED, f"only protobuf refuses {payload.hex()}"
            continue
        if found == flags.MALFORMED:
            assert _has_group(payload), f"only protobuf accepts {payload.hex()}"
            continue
        assert found & UNKNOWN_FIELDS or not has_unknown_fields(message), payload.hex()
        assert bool(found & flags.SEQUENCE) == message.HasField("feature_lists")
        [row] = examples.decode_examples(_framed([payload]), 0, True, None)[0]
        # upb, alone among protobuf's parsers, sets aside a map entry that has an unknown field.
        if not (found & flags.UNKNOWN_INNER and _has_unknown_in_entry(payload)):
            assert_same(row, _row_of(message), f"ours, then protobuf's, of {payload.hex()}")
        _assert_json(payload, row, quote_ints=settings.one_in(2))
        _assert_round_trip(payload, row)


def _fields(data, kind="SequenceExample"):
    for field in wire.split_fields(data):
        yield kind, field
        if field.wire_type == wire.DELIMITED and field.number in _INSIDE[kind]:
            yield from _fields(field.data, _INSIDE[kind][field.number])


def _has_group(payload):
    """The one way in which we are stricter: no writer of Examples makes groups."""
    try:
        return any(field.wire_type == wire.GROUP for _, field in _fields(payload))
    except ValueError:  # `wire` refuses an integer past 64 bits, so this can only guess.
        return any(byte & 7 == wire.GROUP for byte in payload)


def _has_unknown_in_entry(payload):
    try:
        return any(
            kind.endswith("entry") and (field.number > 2 or field.wire_type != wire.DELIMITED)
            for kind, field in _fields(payload)
        )
    except ValueError:
        return True


def _row_of(message):
    def values(feature):
        kind = feature.WhichOneof("kind")
        return kind and list(getattr(feature, kind).value)

    features, lists = message.context.feature, message.feature_lists.feature_list
    return {
        "context": {name: values(features[name]) for name in sorted(features)},
        "feature_lists": {name: list(map(values, lists[name].feature)) for name in sorted(lists)},
    }


def _assert_json(payload, row, quote_ints):
    def narrowed(value):
        if isinstance(value, dict):
            return {key: narrowed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(narrowed, value))
        return struct.unpack("f", struct.pack("f", value))[0] if type(value) is float else value

    def spelled(value):
        if isinstance(value, dict):
            return {key: spelled(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(spelled, value))
        if isinstance(value, bytes):
            text = value.decode(errors="replace")
            return text if text.encode() == value else {"base64": b64encode(value).decode()}
        if isinstance(value, float) and not math.isfinite(value):
            return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value)]
        return str(value) if quote_ints and isinstance(value, int) else value

    text = examples.examples_to_json(_framed([payload]), 0, True, quote_ints, frozenset())[0]
    assert_same(narrowed(strict_json(text)), [spelled(row)], "the JSON, then the row")


def _assert_round_trip(payload, row):
    typed = examples.decode_examples(_framed([payload]), 0, False, ROW_TYPES)[0]
    written, losses = frame_examples(typed, {}, _CLASSES)
    assert not losses and written == frame(written[12:-4])
    assert flags.inspect_example(written[12:-4]) in (0, flags.SEQUENCE)
    message = message_class("SequenceExample").FromString(written[12:-4])
    assert_same(_row_of(message), row, "what protobuf reads of our bytes, then the row")
    assert_same(examples.decode_examples(written, 0, False, ROW_TYPES)[0], typed, "a round trip")


def _views(payloads, settings):
    run, reject = _framed(payloads), _reject(settings)
    sequence, quote_ints = settings.one_in(3), settings.one_in(2)
    unwrap = frozenset(settings.pick(NAMES) for _ in settings.some(4))
    taken = examples.scan_examples(run, reject)
    rows, *rows_took = examples.decode_examples(run, reject, sequence, ROW_TYPES)
    text, *text_took = examples.examples_to_json(run, reject, sequence, quote_ints, unwrap)
    assert list(taken) == rows_took == text_took
    assert len(strict_json(text)) == len(rows) == taken[0]
    pieces = []
    examples.stream_examples_json(run[: taken[1]], sequence, quote_ints, unwrap, pieces.append)
    assert b"".join(pieces) == text
    plain = examples.decode_examples(run, reject, False, None)[0]
    frame_examples(plain, {name: settings.pick(_CLASSES[:3]) for name in NAMES}, _CLASSES)


def _project(payloads, settings):
    run, reject, others = _framed(payloads), _reject(settings), settings.one_in(2)
    names = {settings.pick(NAMES): settings.pick([None, *NAMES]) for _ in settings.some(4)}
    written, count, size = project_examples(run, reject, True, names, others)

    def renamed(features):
        pairs = ((names.get(old, old if others else None), one) for old, one in features.items())
        return dict(sorted((name, one) for name, one in pairs if name is not None))

    before = examples.decode_examples(run[:size], 0, True, None)[0]
    expected = [{part: renamed(features) for part, features in row.items()} for row in before]
    assert len(expected) == count
    assert_same(examples.decode_examples(written, 0, True, None)[0], expected, "a projection")


def _profile(payloads, settings):
    reject, most = _reject(settings), settings.pick([1000, 1000, 3])
    whole, parts = profile.new_profile(most), profile.new_profile(most)
    count = profile.profile_examples(whole, _framed(payloads), reject)[1]
    for payload in payloads[:count]:
        profile.profile_examples(parts, _framed([payload]), reject)
    assert_same(profile.read_profile(parts), profile.read_profile(whole), "batches of one")


def _rule(name, settings):
    kind = settings.pick([flags.INT64, flags.FLOAT, flags.BYTES])
    values = {flags.BYTES: [b"", b"a"], flags.FLOAT: [0.0, 1.0, math.nan], flags.INT64: [-1, 0]}
    bounded = kind != flags.BYTES and settings.one_in(2)
    return contract.Rule(
        name,
        kind,
        required=settings.one_in(2),
        length=settings.pick([(0, 99), (1, 1), (2, 3)]),
        steps=settings.pick([(0, 99), (1, 2)]),
        bounds=tuple(values[kind][:2]) if bounded else None,
        values=frozenset(values[kind]) if settings.one_in(3) else None,
        finite=settings.one_in(2),
        never_nan=settings.one_in(2),
    )


def _contract(payloads, settings):
    reject, reported = _reject(settings), settings.pick([0, 496])
    rules = [[_rule(name, settings) for name in NAMES[: settings.below(7)]] for _ in range(2)]
    extras, most = settings.one_in(2), (settings.pick([10, 1]), settings.pick([100, 2]))
    state = contract.new_checker(*rules, extras, reported, *most)
    for run in (payloads[:1], payloads[1:]):
        contract.check_examples(state, _framed(run), reject)
        contract.take_unlisted(state)
        contract.take_value_counts(state)


def _stats(payloads, settings):
    def save(state, settled):
        columns = range(stats.stats_width(state))
        saved = [stats.stats_save_column(state, index, settled) for index in columns]
        return [stats.stats_save_sizes(state), *saved]

    reject, most, marks = _reject(settings), settings.pick([1000, 1000, 3]), (b"\xff\xd8", b"x?x")
    first, second = stats.stats_open([]), stats.stats_open([])
    stats.stats_add_examples(first, _framed(payloads[::2]), reject, 0, most, marks)
    stats.stats_add_examples(second, _framed(payloads[1::2]), reject, 5, most, marks)
    for name, is_list, width, code, numbers in vectors.example_vectors(_framed(payloads), 4):
        kind = INT64 if code == "q" and is_list else FLOAT
        vectors.stats_add_vectors(second, name, is_list, kind, width, code, numbers)
    saved = save(first, False)
    first = stats.stats_open(saved)
    assert save(first, False) == saved
    stats.stats_merge(first, second, 7)
    save(first, settings.one_in(2))


def _diff(payloads, settings):
    def rewritten(payload):
        rows = examples.decode_examples(frame(payload), UNKNOWN_FIELDS, False, ROW_TYPES)[0]
        return frame_examples(rows, {}, _CLASSES)[0][12:-4] if rows else payload

    as_examples, rewrite = not settings.one_in(4), settings.one_in(2)
    others = list(map(rewritten, payloads)) if rewrite else payloads[1:] + payloads[:1]
    runs = _framed(payloads), _framed(others)
    differing = memoryview(diff.differing_rows(*runs, as_examples)).cast("Q").tolist()
    assert not (rewrite and as_examples and differing), "the encoding is no difference"
    digests = [diff.digest_records(run, as_examples, side << 63) for side, run in enumerate(runs)]
    ours, theirs = ([digest[:2] for digest in diff.DIGEST.iter_unpack(run)] for run in digests)
    assert differing == [row for row in range(len(ours)) if ours[row] != theirs[row]]
    if as_examples or not rewrite:
        folded = diff.fold_digests(b"".join(digests))
        assert diff.unmatched_digests(folded, settings.below(2), 3) == (0, [])
