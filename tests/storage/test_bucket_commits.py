"""However it ends, a commit to a bucket leaves a dataset that is old, new or plainly incomplete."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from urllib.parse import unquote

import pytest

from tests.bucket_server import BUCKET, refusal
from tests.support import example, frames, tfr
from tfr_cli.cli import main
from tfr_cli.errors import StorageError
from tfr_cli.storage.find.shards import ShardNames
from tfr_cli.storage.output import claims, transaction

LONG_AGO = "2020-01-01T00:00:00.000Z"


def dataset(*numbers):
    name = f"out/t-{{:05}}-of-{len(numbers):05}.tfrecord"
    return {name.format(shard): frames([example(id=[n])]) for shard, n in enumerate(numbers)}


OLD, NEW, RIVAL = dataset(0, 1), dataset(10, 11), dataset(20, 21, 22)


@pytest.fixture(params=["s3", "gs"])
def out(request, server, here):
    (here / "in.tfrecord").write_bytes(b"".join(NEW.values()))
    put_old(server)
    return f"{request.param}://{BUCKET}/out"


def put_old(server):
    server.reset()
    for key, data in OLD.items():
        server.put(key, data)


def held(server, prefix=""):
    return {key: found.data for key, found in server.objects.items() if key.startswith(prefix)}


def split(out, *options, code=0):
    arguments = "in.tfrecord", "-o", f"{out}/t.tfrecord", "--shards", 2
    return tfr("split", *arguments, *options, code=code)


def write(out, shards):
    """Whether it was allowed to finish. Unlike the command, this can run in any thread."""
    names = ShardNames.for_output(f"{out}/t.tfrecord", None, None, windowed=False)
    try:
        with transaction.Transaction([], force=True) as writing:
            writing.claim_shards([names])
            drafts = [writing.create(f"{out}/t") for _ in shards]
            for draft, data in zip(drafts, shards.values(), strict=True):
                draft.write(data)
            writing.commit([(draft, names.name(n, len(shards))) for n, draft in enumerate(drafts)])
    except StorageError as error:
        assert "another" in error.problem.message
        return False
    return True


def outcome(server, out):
    """Which of the three it is, once the writer's lease has run out."""
    server.intercept = lambda _: None
    server.objects = {key: found._replace(time=LONG_AGO) for key, found in server.objects.items()}
    left = held(server, "out/t-")
    assert left.items() <= OLD.items() or left.items() <= NEW.items()
    run = tfr("count", out, code=None)
    if run.code == 0:
        assert left in (OLD, NEW)
        return "old" if left == OLD else "new"
    assert run.code == 1 and "incomplete" in run.err
    assert set(OLD.values()) <= {*left.values(), *held(server, "out/.tfr-commit/").values()}
    return "incomplete"


def check_refused_until_repeated(server, out):
    readers = [("cat", f"{out}/t-*"), ("validate", f"{out}/t@2.tfrecord", "--allow-missing")]
    for reader in *readers, ("count", *(f"{out}/{key.removeprefix('out/')}" for key in OLD)):
        run = tfr(*reader, code=1)
        assert "incomplete" in run.out + run.err
    assert ".tfr-commit/" in split(out, code=2).err
    split(out, "-f")
    assert held(server) == NEW


def at_change(server, step, action, and_later=False):
    """Let `action` answer the `step`th request for a change."""
    steps = count()

    def intercept(request):
        if request.is_change and ((number := next(steps)) == step or (and_later and number > step)):
            return action()
        return None

    server.intercept = intercept


def changes_of_a_run(server, out):
    split(out, "-f")
    history = server.history
    put_old(server)
    return history


def test_a_kill_at_every_step(server, out):
    """A killed writer sends no more requests, so it leaves the bucket as its last one did."""
    outcomes = []
    for objects in changes_of_a_run(server, out):
        server.objects = objects
        outcomes.append(outcome(server, out))
        # The steps are the same in both stores, and S3's client is slow: it tries every third.
        if outcomes[-1] == "incomplete" and (out.startswith("gs") or len(outcomes) % 3 == 0):
            check_refused_until_repeated(server, out)
    assert outcomes == sorted(outcomes, key=["old", "incomplete", "new"].index)
    assert (outcomes[0], outcomes[-1]) == ("old", "new") and outcomes.count("incomplete") >= 5


@pytest.mark.parametrize("out", ["s3"], indirect=True)
@pytest.mark.parametrize("for_good", [False, True])
def test_a_server_that_fails_at_every_step(server, out, for_good):
    seen = set()
    for step in range(len(changes_of_a_run(server, out))):
        put_old(server)
        at_change(server, step, lambda: refusal(403, "The token has expired"), for_good)
        run = split(out, "-f", code=None)
        says_where = "incomplete" in run.err and f"{out}/.tfr-commit/" in run.err
        seen.add((outcome(server, out), run.code, says_where))
    assert seen == {("old", 4, False), ("incomplete", 4, True), ("new", 0, False)}


@pytest.mark.parametrize("out", ["s3"], indirect=True)
def test_a_second_writer_at_every_step(server, out, monkeypatch):
    monkeypatch.setattr(claims, "_RIGHT_OF_WAY", 0)
    winners = []
    for step in range(len(changes_of_a_run(server, out))):
        put_old(server)
        rival = []
        at_change(server, step, lambda told=rival: told.append(write(out, RIVAL)))
        finished = write(out, NEW)
        assert (finished or rival[0]) and held(server) == (RIVAL if rival[0] else NEW)
        winners.append((finished, *rival))
    assert set(winners) == {(False, True), (True, False), (True, True)}


def test_of_two_writers_that_commit_at_once_one_goes_on(server, out):
    both_have_journals, arrivals = threading.Barrier(2, timeout=20), count()

    def meet(request):
        journals = [key for key in list(server.objects) if key.endswith(".json")]
        if journals and not request.is_change and next(arrivals) < 2:
            both_have_journals.wait()

    server.intercept = meet
    with ThreadPoolExecutor() as threads:
        finished = list(threads.map(write, [out, out], [NEW, RIVAL]))
    assert (finished, held(server)) in [([True, False], NEW), ([False, True], RIVAL)]


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_a_signal_ends_a_commit_that_has_stalled(server, out, monkeypatch):
    monkeypatch.setattr(transaction, "PATIENCE", 0.2)
    over, stalled = threading.Event(), count()

    def stall(request):
        if request.is_change and "/t-00001-of" in unquote(request.path):
            if next(stalled) == 0:
                os.kill(os.getpid(), signal.SIGTERM)
            over.wait(20)
            return refusal(404, "Gone")
        return None

    server.intercept = stall
    before = signal.signal(signal.SIGTERM, main._interrupt)  # As the process's entry point does.
    try:
        said = split(out, "-f", code=None)
    finally:
        signal.signal(signal.SIGTERM, before)
        over.set()
    for thread in threading.enumerate():  # What the command gave up on still changes the bucket.
        if thread.name.endswith("(_run)"):
            thread.join(20)
    assert said.code == 130 and f"{out}/.tfr-commit/" in said.err
    assert outcome(server, out) == "incomplete"
