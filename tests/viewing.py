"""Runs `tfr view` on a thread of the test's own process."""

import gc
import sys
import threading
from contextlib import closing, contextmanager
from queue import Queue
from unittest.mock import patch

import uvicorn

from tests.bench.viewer_client import ViewerClient
from tfr_cli.cli import main
from tfr_cli.cli.invocation import Invocation


@contextmanager
def viewing(*arguments):
    """Gives a client. Its `stop` ends the server early."""
    told, interval, threshold = Queue(), sys.getswitchinterval(), gc.get_threshold()

    class Server(uvicorn.Server):
        def __init__(self, config):
            super().__init__(config)
            told.put(self)

    def serve():
        told.put(main.run(["view", "--no-open", "--quiet", *map(str, arguments)]))

    with (
        patch.object(Invocation, "say", lambda _, lines: told.put(*lines)),
        patch.object(uvicorn, "Server", Server),
    ):
        threading.Thread(target=serve, daemon=True).start()
        url = told.get(timeout=60)
        assert isinstance(url, str), f"exit {url}"
        server = told.get(timeout=60)

    def stop():
        server.should_exit = True

    try:
        with closing(ViewerClient(url)) as client:
            client.stop = stop
            yield client
    finally:
        stop()
        sys.setswitchinterval(interval)
        gc.set_threshold(*threshold)


def shown(row, name):
    """The texts in a cell."""
    return [value["text"] for value in dict(row["cells"]).get(name, {"values": []})["values"]]
