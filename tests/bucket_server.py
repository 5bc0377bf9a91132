"""A loopback mock of Google Cloud Storage's JSON API, and of S3 without its uploads in parts.

It is written from their documentation. Unlike SeaweedFS, it keeps keys exactly as they are given.
"""

import gzip
import json
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote
from xml.sax.saxutils import escape

import fsspec
import pytest

from tests import s3_server

BUCKET = "mock"
_PAGE = 25  # Shorter than was asked for, as a real page may be.
# Without these, gcsfs would ask a metadata address where it runs, and Google about the token.
_NO_LOOK_UPS = {
    "NO_GCE_CHECK": "true",
    "GCSFS_NO_TELEMETRY": "1",
    "FETCH_RAW_TOKEN_EXPIRY": "false",
}


class Stored(NamedTuple):
    data: bytes
    generation: int
    encoding: str
    time: str


class Answer(NamedTuple):
    status: int
    body: bytes | dict = b""
    headers: dict | None = None


def refusal(status, message, **headers):
    """An error that reads the same to the clients of both APIs."""
    return Answer(status, {"error": {"code": status, "message": message}}, headers)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.generations, self.lock = count(1), threading.Lock()
        self.reset()

    def reset(self):
        self.objects, self.versions, self.uploads, self.requests = {}, {}, {}, []
        self.history = []  # The objects after each request that may have changed them.
        self.intercept = lambda request: None  # It may wait, or give an Answer of its own.

    def put(self, key, data, encoding=""):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        stored = self.objects[key] = Stored(data, next(self.generations), encoding, now)
        self.versions[key, str(stored.generation)] = stored
        return stored

    def handle_error(self, *_):
        """A client hangs up on what it does not need."""


@contextmanager
def bucket_server():
    """Run a server, to which gs:// and s3:// lead in this process and in its children."""
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        environment = s3_server.environment_for(server.url) | _NO_LOOK_UPS
        environment |= {"STORAGE_EMULATOR_HOST": server.url, "FSSPEC_GS_TOKEN": "dummy"}
        for name, value in environment.items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "gs", {"token": "dummy"})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.query = dict(parse_qsl(query, keep_blank_values=True))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(f"{self.command} {self.path}")
        is_gcs = "/storage/v1/" in path
        if not (answer := self.server.intercept(self)):
            with self.server.lock:
                answer = (self._gcs if is_gcs else self._s3)(path)
                if self.is_change:
                    self.server.history.append(dict(self.server.objects))
        status, body, headers = answer
        if isinstance(body, dict) and not is_gcs:
            message = escape(body["error"]["message"])
            body = f"<Error><Code>{status}</Code><Message>{message}</Message></Error>".encode()
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    @property
    def is_change(self):
        return self.command not in ("GET", "HEAD")

    def log_message(self, *_):
        pass

    def _gcs(self, path):
        bucket, *steps = map(unquote, path.partition("/b/")[2].split("/"))
        if bucket != BUCKET:
            return refusal(404, "The specified bucket does not exist.")
        if path.startswith("/upload/"):
            return self._upload()
        if not steps[1:] or not steps[1]:
            return self._gcs_listing() if steps else Answer(200, {"name": bucket})
        key = steps[1]
        if not (stored := self.server.objects.get(key)):
            return refusal(404, f"No such object: {bucket}/{key}")
        if self.command == "DELETE" or "moveTo" in steps:
            del self.server.objects[key]
        if self.command == "DELETE":
            return Answer(204)
        if self.command == "POST":
            copy = _resource(steps[-1], self.server.put(steps[-1], stored.data))
            return Answer(200, {"done": True, "resource": copy} if "rewriteTo" in steps else copy)
        if self.query.get("alt") != "media":
            return Answer(200, _resource(key, stored))
        headers = {"x-goog-generation": stored.generation}
        if stored.encoding and "gzip" not in self.headers.get("Accept-Encoding", ""):
            return Answer(200, gzip.decompress(stored.data), headers)  # The range is ignored.
        return self._content(stored, headers)

    def _upload(self):
        query, uploads = self.query, self.server.uploads
        if query.get("uploadType") == "multipart":
            _, about, rest = re.split(rb"\r?\n\r?\n", self.body, maxsplit=2)
            key = json.loads(about.splitlines()[0])["name"]
            return self._finish(key, rest.rpartition(b"\n--")[0])
        if "upload_id" not in query:
            name = str(next(self.server.generations))
            uploads[name] = json.loads(self.body)["name"], bytearray()
            address = f"{self.server.url}/upload/storage/v1/b/{BUCKET}/o?upload_id={name}"
            return Answer(200, headers={"Location": address})
        if self.command == "DELETE":
            del uploads[query["upload_id"]]
            return Answer(499)
        key, data = uploads[query["upload_id"]]
        start, total = re.fullmatch(r"bytes (\d*).*/(.*)", self.headers["Content-Range"]).groups()
        data[int(start or len(data)) :] = self.body
        if total != str(len(data)):
            return Answer(308, headers={"Range": f"bytes=0-{len(data) - 1}"})
        del uploads[query["upload_id"]]
        return self._finish(key, bytes(data))

    def _finish(self, key, data):
        return Answer(200, _resource(key, self.server.put(key, data)))

    def _gcs_listing(self):
        objects, folders, last = self._page("pageToken", "maxResults")
        listing = {"items": [_resource(*pair) for pair in objects], "prefixes": folders}
        listing |= {"kind": "storage#objects", "nextPageToken": last}
        return Answer(200, {name: value for name, value in listing.items() if value})

    def _s3(self, path):
        key = unquote(path).removeprefix(f"/{BUCKET}").removeprefix("/")
        if "list-type" in self.query:
            return self._s3_listing()
        if self.command == "PUT":
            return self._s3_put(key)
        if self.command == "DELETE":
            self.server.objects.pop(key, None)
            return Answer(204)
        stored = self.server.objects.get(key)
        if "versionId" in self.query:
            stored = self.server.versions.get((key, self.query["versionId"]))
        if not stored:
            return refusal(404, "The specified key does not exist.")
        version = stored.generation
        return self._content(stored, {"ETag": f'"{version}"', "x-amz-version-id": version})

    def _s3_put(self, key):
        if not (source := self.headers.get("x-amz-copy-source")):
            return Answer(200, headers={"ETag": f'"{self.server.put(key, self.body).generation}"'})
        if not (stored := self.server.objects.get(unquote(source).removeprefix(f"{BUCKET}/"))):
            return refusal(404, "The specified key does not exist.")
        self.server.put(key, stored.data)
        return Answer(200, b"<CopyObjectResult></CopyObjectResult>")

    def _s3_listing(self):
        objects, folders, last = self._page("continuation-token", "max-keys")
        parts = [
            f"<Contents><Key>{escape(key)}</Key><Size>{len(stored.data)}</Size>"
            f'<ETag>"{stored.generation}"</ETag><LastModified>{stored.time}</LastModified>'
            "</Contents>"
            for key, stored in objects
        ]
        parts += [f"<CommonPrefixes><Prefix>{escape(f)}</Prefix></CommonPrefixes>" for f in folders]
        if last:
            parts += [f"<NextContinuationToken>{escape(last)}</NextContinuationToken>"]
        parts += [f"<IsTruncated>{'true' if last else 'false'}</IsTruncated>"]
        return Answer(200, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())

    def _page(self, token, most):
        """Objects, folders, and the last name if more follow."""
        prefix, objects = self.query.get("prefix", ""), dict(self.server.objects)
        name = re.compile(re.escape(prefix) + ("[^/]*/?" if self.query.get("delimiter") else ".*"))
        names = sorted({match[0] for match in map(name.match, objects) if match})
        names = [name for name in names if name > self.query.get(token, "")]
        page = names[: min(int(self.query.get(most, _PAGE)), _PAGE)]
        folders = [
            name for name in page if self.query.get("delimiter") and "/" in name[len(prefix) :]
        ]
        listed = [(name, objects[name]) for name in page if name not in folders]
        return listed, folders, page[-1] if page != names else ""

    def _content(self, stored, headers):
        data = stored.data
        if stored.encoding:
            headers["Content-Encoding"] = stored.encoding
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return Answer(200, data, headers)
        start, stop = int(asked[1]), min(len(data), int(asked[2] or len(data)) + 1)
        if start >= len(data):
            return refusal(416, "The requested range cannot be satisfied.")
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
        return Answer(206, data[start:stop], headers)


def _resource(key, stored):
    about = {"name": key, "bucket": BUCKET, "size": str(len(stored.data)), "updated": stored.time}
    about |= {"kind": "storage#object", "generation": str(stored.generation)}
    return about | ({"contentEncoding": stored.encoding} if stored.encoding else {})
