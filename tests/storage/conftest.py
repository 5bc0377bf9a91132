import pytest

from tests.bucket_server import bucket_server
from tfr_cli.storage.remote import retries


@pytest.fixture(scope="module")
def running():
    with bucket_server() as server:
        yield server


@pytest.fixture
def server(running, monkeypatch):
    """An empty mock bucket, whose failures are retried without a wait."""
    monkeypatch.setattr(retries, "PAUSES", (0.001,) * 3)
    monkeypatch.setattr(retries, "_servers", {})
    running.reset()
    return running
