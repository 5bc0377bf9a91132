"""The `tfr.decoders` entry point, with a package that pip really installs."""

import pytest

from tests.support import tfr, write_records
from tfr_cli.decoders import decoder_names, load_decoder, load_encoder
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError, UsageError

OPTIONS = DecoderOptions()
ENTRY_POINTS = """
[tfr.decoders]
words = tfr_words:Words
lengths = tfr_words:Lengths
broken = tfr_words:Missing
json = tfr_words:Missing
"""
MODULE = """
import numpy


class Words:
    def __init__(self, options):
        self.depth = options.limits.depth

    def decode(self, payload):
        words = tuple(payload.decode().split())
        return {"words": words, "distinct": set(words), "share": numpy.float32(1 / len(words))}

    def encode(self, row):
        return " ".join(row["words"]).encode()


class Lengths:
    def __init__(self, options):
        pass

    def decode(self, payload):
        return len(payload) or object()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    (target / "tfr_words.py").write_text(MODULE)
    (installed := target / "tfr_words-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: tfr-words\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(ENTRY_POINTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(target)
        yield target


def test_a_plugin_is_listed_and_its_result_made_plain(site):
    assert {"words", "lengths"} < set(decoder_names())
    row = load_decoder("words", OPTIONS).decode(b"b a b")
    assert row == {"words": ["b", "a", "b"], "distinct": ["a", "b"], "share": 0.33333334}
    assert load_encoder("words", OPTIONS).encode(row) == b"b a b"


def test_a_plugin_cannot_replace_a_built_in_decoder(site):
    assert load_decoder.__wrapped__("json", OPTIONS).decode(b"[1]") == [1]
    assert decoder_names().count("json") == 1


def test_a_plugins_mistakes_are_clear_errors(site):
    with pytest.raises(DataError, match="'words' decoder failed: ZeroDivisionError"):
        load_decoder("words", OPTIONS).decode(b"")
    with pytest.raises(DataError, match="'words' encoder failed: KeyError"):
        load_encoder("words", OPTIONS).encode({})
    with pytest.raises(DataError, match="not plain data"):
        load_decoder("lengths", OPTIONS).decode(b"")
    with pytest.raises(UsageError, match="can read payloads but not make them"):
        load_encoder("lengths", OPTIONS)
    with pytest.raises(UsageError, match=r"'broken' .* failed to load: AttributeError"):
        load_decoder("broken", OPTIONS)


def test_the_command_uses_a_plugin(site, tmp_path):
    path = write_records(tmp_path / "a.tfrecord", [b"abc", b"de"])
    assert tfr("cat", "-d", "lengths", path, env={"PYTHONPATH": str(site)}).rows == [3, 2]
