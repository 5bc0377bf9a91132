"""Serves files from an S3 server on loopback, until stdin closes. It runs in tfr's environment.

Usage: serve.py DELAY FILE...

DELAY is the seconds to add to each request. One line of JSON gives the files' URLs, a signed HTTP
URL of the first, and the variables to set.
"""

import json
import os
import re
import runpy
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

_REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /\S* HTTP/1")


class Distant(ThreadingTCPServer):
    """A way to a port of this machine on which each request takes `delay` seconds longer."""

    daemon_threads, request_queue_size = True, 128

    def __init__(self, port, delay):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port, self.delay = port, delay


class _Relay(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as server:
            threading.Thread(target=_pass_on, args=(server, self.request, 0), daemon=True).start()
            _pass_on(self.request, server, self.server.delay)


def _pass_on(source, target, delay):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while data := source.recv(1 << 18):
            if _REQUEST.match(data):
                time.sleep(delay)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    server = runpy.run_path(str(Path(__file__).resolve().parents[1] / "s3_server.py"))
    bucket, delay, paths = server["BUCKET"], float(sys.argv[1]), list(map(Path, sys.argv[2:]))
    with server["s3_server"]() as environment:
        client = server["client"](environment)
        for path in paths:
            with open(path, "rb") as file:
                client.put_object(Bucket=bucket, Key=path.name, Body=file)
        os.sync()
        urls = [f"s3://{bucket}/{path.name}" for path in paths]
        signed = client.generate_presigned_url(
            "get_object", {"Bucket": bucket, "Key": paths[0].name}
        )
        if delay:
            distant = Distant(int(environment["AWS_ENDPOINT_URL"].rpartition(":")[2]), delay)
            threading.Thread(target=distant.serve_forever, daemon=True).start()
            environment = server["environment_for"](f"http://127.0.0.1:{distant.server_address[1]}")
        print(json.dumps({"urls": urls, "signed": signed, "environment": environment}), flush=True)
        sys.stdin.read()
