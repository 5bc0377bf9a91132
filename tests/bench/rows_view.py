"""The viewer: its first page, any record, paging through gzip, and its memory."""

import re
import shutil
import signal
import subprocess
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from measure import ENVIRONMENT, expect, race, seconds
from table import MB, Row, at_most, duration, megabytes, memory, verdict
from viewer_client import ViewerClient

_PAGE = 50
_AT_ONCE = 0.1  # Seconds.


@contextmanager
def _viewer(bench, path):
    command = [bench.command, "view", path, "--no-open", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        try:
            with closing(ViewerClient(server.stdout.readline().strip())) as client:
                client.process = Path(f"/proc/{server.pid}")
                yield client
        finally:
            server.send_signal(signal.SIGINT)


def _figure(client, file, name):
    return int(re.search(rf"{name}:\s*(\d+)", (client.process / file).read_text())[1])


def _first_page(bench, path):
    """From the start of the process to the last row of the page."""
    start = time.perf_counter()
    with _viewer(bench, path) as client:
        client.request(f"/?token={client.token}")
        client.ask("about")
        expect(len(client.page(0, _PAGE)[0]), _PAGE, "rows in the first page")
        return time.perf_counter() - start


def _last_record(bench, data, again):
    """Asked for as soon as the server listens. `again` collects the times of a second asking."""
    with _viewer(bench, data.path) as client:
        times = []
        for position in (data.records - 1, 0, data.records - 1):
            start = time.perf_counter()
            expect(client.record(position)["position"], position, "the record's position")
            times.append(time.perf_counter() - start)
    again.append(times[-1])
    return times[0]


def plain(bench):
    clicks = bench.data("clicks")
    tiny, path = bench.scratch / "tiny.tfrecord", bench.scratch / "ten-times.tfrecord"
    bench.run("convert", clicks.path, "-n", 2 * _PAGE, "-o", tiny)
    with open(path, "wb") as output:
        for _ in range(10):
            with open(clicks.path, "rb") as copy:
                shutil.copyfileobj(copy, output)
    large = clicks._replace(path=path, records=10 * clicks.records, size=10 * clicks.size)
    ours, theirs = race(*(partial(_first_page, bench, one) for one in (path, tiny)), rounds=5)
    work = f"`view`: the first page of {megabytes(large.size)}"
    yield at_most(work, ours, f"that of {2 * _PAGE} records", theirs, 1.5)
    for data, name in ((large, megabytes(large.size)), (bench.data("ratings"), "ratings")):
        again, count = [], partial(seconds, bench.command, "count", data.path)
        ours, theirs = race(partial(_last_record, bench, data, again), count, rounds=5)
        yield at_most(f"`view`: the last record of {name}", ours, "`count`", theirs, 1)
        target, result = f"≤ {duration(_AT_ONCE)}", verdict(min(again) <= _AT_ONCE)
        yield Row("The same again", duration(min(again)), "", "", target, result, (min(again),))


def gzip(bench):
    """A second reading from the first byte would show as the time of the first."""
    clicks, path = bench.data("clicks"), bench.scratch / "clicks.tfrecord.gz"
    bench.run("convert", clicks.path, "-o", path)
    last = clicks.records - _PAGE
    with _viewer(bench, path) as client:
        client.page(last, _PAGE)
        before, times = _figure(client, "io", "rchar"), []
        starts = [last - _PAGE, last // 2, last // 2 + _PAGE, 0, last]
        for start in starts:
            began = time.perf_counter()
            expect(client.page(start, _PAGE)[0][0]["position"], start, "the page's first record")
            times.append(time.perf_counter() - began)
        read = (_figure(client, "io", "rchar") - before) // len(starts)
    work, size = "`view`: bytes read for a page of gzip, back or on", path.stat().st_size
    yield at_most(work, read, "the file", size, 0.05, of="size", show=megabytes)
    count = seconds(bench.command, "count", path)
    yield at_most("`view`: the slowest of those pages", max(times), "`count`", count, 0.25)


def images(bench):
    data = bench.data("images")
    with _viewer(bench, data.path) as client:
        fetched = 0
        for start in range(0, data.records, _PAGE):
            client.once("progress")  # The background pass runs meanwhile.
            for row in client.page(start, _PAGE)[0]:
                image = client.response("value", row=row["row"], path=row["picture"]["path"])
                fetched += len(image.body) > 0
        expect((fetched, client.finished()["rows"]), (data.records,) * 2, "images fetched")
        peak = _figure(client, "status", "VmHWM") * 1024
    yield memory(f"`view` of all {megabytes(data.size)} of images", peak, 400 * MB)


CASES = [plain, gzip, images]
