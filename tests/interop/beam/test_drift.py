"""`tfr drift` on real runners, with one pipeline for each side that has records."""

from tests.interop.beam.test_runners import same_as_local
from tests.support import tfr


def test_drift(runner, home, tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(tfr("stats", "--json", "small.tfrecord", cwd=home).out)
    for baseline in ("small.tfrecord", saved):
        run = same_as_local(
            runner, "drift", "--json", baseline, "big.tfrecord", cwd=home, code=None
        )
        assert set(run.json["features"]) == {"id", "score", "blob"}
        assert run.json["features"]["id"]["distance"] > 0
