import gzip
import random
import re
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.s3_server import environment_for
from tests.storage.streaming import drain, find, prose
from tests.support import example, tfr, write_records
from tfr_cli.limits import Limits
from tfr_cli.storage.base import Input
from tfr_cli.storage.compression.decompress import decompress
from tfr_cli.storage.find.absent import siblings
from tfr_cli.storage.find.locate import read_small
from tfr_cli.storage.remote import retries
from tfr_cli.storage.streams import open_seekable, open_stream, read_exactly

DATA = random.Random(0).randbytes(5_000_000)


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder, with the habits and the faults that the test sets on the server."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server, path = self.server, Path(self.translate_path(self.path))
        server.requests.append(self.path)
        if server.statuses:
            return self.send_error(server.statuses.pop())
        if self.path in server.redirects:
            status, location = server.redirects[self.path]
            self.send_response(status)
            self.send_header("Location", location)
            self.send_header("Content-Length", 0)
            return self.end_headers()
        if not path.is_file():
            return super().do_GET()
        data, headers = path.read_bytes(), dict(server.headers)
        asked = server.ranges and re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if asked and int(asked[1]) >= len(data):
            return self.send_error(416)
        if asked:
            start, stop = int(asked[1]), min(len(data), int(asked[2] or len(data)) + 1)
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
            data = data[start:stop]
        if server.framing == "length":
            headers["Content-Length"] = len(data)
        elif server.framing == "chunks":
            headers["Transfer-Encoding"] = "chunked"
            data = (data and b"%x\r\n%s\r\n" % (len(data), data)) + b"0\r\n\r\n"
        self.send_response(206 if asked else 200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        drop = server.drops.pop() if server.drops else None
        self.close_connection = drop is not None or not server.framing
        server.sent += len(data)
        return self.wfile.write(data[:drop])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(retries, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(retries, "_servers", {})
    (tmp_path / "a.tfrecord").write_bytes(DATA)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.handle_error = lambda *_: None  # The client hangs up on what it does not need.
        server.ranges, server.framing, server.headers = True, "length", {"ETag": '"1"'}
        server.requests, server.statuses, server.drops, server.sent = [], [], [], 0
        server.redirects = {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def one(server, name="a.tfrecord"):
    [input], missing, _ = find(f"{server.url}/{name}")
    assert missing == []
    return input


@pytest.mark.parametrize("framing", ["length", "chunks", ""])
@pytest.mark.parametrize("ranges", [True, False])
def test_any_server_gives_the_same_bytes(server, tmp_path, ranges, framing):
    server.ranges, server.framing = ranges, framing
    assert one(server).size == (len(DATA) if ranges else None)
    assert drain(open_stream(one(server))) == (DATA, None)
    (tmp_path / "empty").touch()
    assert drain(open_stream(one(server, "empty"))) == (b"", None)


def test_a_glance_fetches_little_and_a_seek_only_its_range(server):
    input = one(server)
    stream = open_stream(input, 1000)
    assert read_exactly(stream, 10) == DATA[1000:1010]
    stream.close()
    with open_seekable(input) as file:
        file.seek(-8, 2)
        assert file.read() == DATA[-8:]
        file.seek(70)
        assert (file.read(100_000), file.tell()) == (DATA[70:100_070], 100_070)
    assert server.sent < 500_000


@pytest.mark.parametrize(
    ("ranges", "framing"), [(True, "length"), (True, ""), (False, "length"), (False, "chunks")]
)
def test_a_dropped_connection_is_resumed_or_unreadable(server, ranges, framing):
    server.ranges, server.framing = ranges, framing
    input = one(server)
    server.drops = [2_000_000, 0, 200_000]
    assert drain(open_stream(input)) == (DATA, None)
    server.drops = [0] * 99 + [2_000_000]
    data, problem = drain(open_stream(input))
    assert (DATA.startswith(data), problem.code) == (True, "unreadable")


def test_a_dropped_s3_connection_is_resumed_or_unreadable(server, tmp_path, monkeypatch):
    for name, value in environment_for(server.url).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "bucket").symlink_to(tmp_path)
    input = Input("s3://bucket/a.tfrecord", len(DATA))
    server.drops = [2_000_000, 0, 200_000]
    assert drain(open_stream(input)) == (DATA, None)
    server.drops = [0] * 99 + [200_000]
    assert drain(open_stream(input))[1].code == "unreadable"


@pytest.mark.parametrize("change", ["tag", "longer", "shorter", "gone"])
def test_a_change_while_reading_is_unreadable(server, tmp_path, change):
    stream = open_stream(one(server))
    read_exactly(stream, 10)
    if change == "tag":
        server.headers = {"ETag": '"2"'}
    elif change == "gone":
        (tmp_path / "a.tfrecord").unlink()
    else:
        (tmp_path / "a.tfrecord").write_bytes(DATA * 2 if change == "longer" else b"abc")
    problem = drain(stream)[1]
    assert problem.code == "unreadable"
    assert ("no such" if change == "gone" else "changed") in problem.message


def test_damage_is_replayed_over_the_network(server, tmp_path):
    plain = prose(2_000_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(plain, 1)[:-8] + bytes(8))
    data, problem = drain(decompress(open_stream(one(server, "a.gz")), "gzip", Limits()))
    assert (data, problem.code) == (plain, "compression")


def test_content_encoding_is_undone_unless_it_is_the_files_own(server, tmp_path):
    server.headers["Content-Encoding"] = "gzip"
    packed = gzip.compress(b"abc")
    for name, sent, expected in [
        ("b", packed, b"abc"),
        ("b.gz", packed, packed),
        ("c.gz", gzip.compress(packed), packed),
    ]:
        (tmp_path / name).write_bytes(sent)
        assert drain(open_stream(one(server, name))) == (expected, None)
    (tmp_path / "b").write_bytes(packed[:-4])
    assert drain(open_stream(one(server, "b")))[1].code == "unreadable"


def test_a_signature_is_sent_as_it_is_and_never_shown(server):
    name = "a.tfrecord?X-Amz-Signature=s3cr%2Fet%7E&x=*"
    input = one(server, name)
    assert input.path == f"{server.url}/a.tfrecord"
    assert drain(open_stream(input)) == (DATA, None)
    assert set(server.requests) == {f"/{name}"}
    for status in 403, 404, 500:
        server.statuses = [status] * 99
        assert "s3cr" not in repr(drain(open_stream(input))[1])
        assert "s3cr" not in repr(find(f"{server.url}/{name}")[1])
    assert "s3cr" not in repr(find(server.url.replace("//", "//u:s3cr@"))[1])


def test_statuses(server):
    url = f"{server.url}/a.tfrecord"
    assert find(url + "x")[1][0].code == "unreadable"
    assert find(url + "x", allow_missing=True)[:2] == ([], [])
    server.statuses = [403]
    assert "403" in find(url, allow_missing=True)[1][0].message
    server.statuses = [503, 429]
    assert one(server).size == len(DATA)


def test_folders_globs_and_shard_specs(server, tmp_path):
    names = ["t-00000-of-00002", "t-00001-of-00002"]
    (tmp_path / "d/k=é").mkdir(parents=True)
    for name in *names, "_SUCCESS", "k=é/b c.avro":
        (tmp_path / "d" / name).write_bytes(b"abc")
    for spec, count in ("d", 3), ("d/", 3), ("d/t-*", 2), ("d/t@2", 2), ("d/t@2?v=1", 2):
        inputs, missing, _ = find(f"{server.url}/{spec}")
        assert ([input.size for input in inputs], missing) == ([3] * count, [])
    assert one(server, "d/**/*.avro").partitions == (("k", "é"),)
    assert set(names) < set(siblings(f"{server.url}/d/x"))
    assert read_small(f"{server.url}/d/_SUCCESS") == b"abc"
    assert read_small(f"{server.url}/d/none") is None


@pytest.mark.parametrize(("scheme", "extra"), [("s3", "s3"), ("gs", "gcs"), ("http", "http")])
def test_a_missing_extra_is_named(monkeypatch, scheme, extra):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    [problem] = find(f"{scheme}://127.0.0.1/a", allow_missing=True)[1]
    assert "pip install" in problem.hint and f"[{extra}]" in problem.hint


def test_an_unknown_scheme():
    assert "scheme s4:// is unknown" in find("s4://bucket/a")[1][0].message


def test_the_first_record_of_many_shards_fetches_little(server, tmp_path):
    for number in range(30):
        write_records(tmp_path / f"t-{number:05}-of-00030", [example(pad=[DATA[:9999]])] * 200)
    assert len(tfr("cat", f"{server.url}/t@30", "-n", 1, "-j", 1).rows) == 1
    assert server.sent < 2_000_000
    assert tfr("count", f"{server.url}/t@30").out == "6000\n"


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_keeps_its_signature_as_it_is(server, status):
    signed = "/a.tfrecord?Policy=a%7Eb%2Fc%3D&d=attachment%3B+filename%2A%3DUTF-8%27%27a"
    server.redirects = {"/old": (status, signed), "/loop": (status, "/loop")}
    assert drain(open_stream(one(server, "old"))) == (DATA, None)
    assert set(server.requests) == {"/old", signed}
    assert "redirects more than" in find(f"{server.url}/loop")[1][0].message


def test_a_long_header(server):
    server.headers["Content-Security-Policy"] = "x" * 60_000
    assert drain(open_stream(one(server))) == (DATA, None)
