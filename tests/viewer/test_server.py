"""The command, and what its server refuses."""

import os
import re
import signal
import socket
import subprocess
from contextlib import closing

import pytest

from tests.bench.viewer_client import ViewerClient
from tests.bucket_server import BUCKET, bucket_server
from tests.support import TFR, example, frames, tfr, write_records
from tests.viewing import shown, viewing

SVG = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    record = example(svg=[SVG], page=[b"<!doctype html><script>alert(1)</script>"])
    with viewing(write_records(tmp_path_factory.mktemp("view") / "a", [record])) as client:
        yield client


def test_it_prints_one_address_serves_a_pipe_and_ends_at_ctrl_c(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([TFR, "view", "--no-open"], env=environment, **pipes) as server:
        try:
            server.stdin.write(frames([example(id=[7])]))
            server.stdin.close()
            line = server.stdout.readline().decode()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}\n", line)
            with closing(ViewerClient(line.strip())) as client:
                assert shown(client.page()[0][0], "id") == ["7"]
        finally:
            server.send_signal(signal.SIGINT)
        said = server.stdout.read(), server.stderr.read()
    assert (server.returncode, *said) == (0, b"", b"note: serving until Ctrl-C\n")
    assert list(tmp_path.iterdir()) == []


def test_a_browsers_command_line_has_an_address_that_works_once(tmp_path):
    path = write_records(tmp_path / "a.tfrecord", [example(id=[7])])
    environment = os.environ | {"BROWSER": "echo %s"}
    with subprocess.Popen([TFR, "view", path], env=environment, stdout=subprocess.PIPE) as server:
        try:
            printed, opened = (server.stdout.readline().decode().strip() for _ in range(2))
            with closing(ViewerClient(printed)) as client:
                target = opened[opened.index("/?") :]
                assert client.token not in opened
                assert client.request(target, {"Host": "example.test"}).status == 403
                assert client.request(target).headers["Location"] == f"/?token={client.token}"
                assert client.request(target).status == client.request("/?ticket=").status == 403
        finally:
            server.send_signal(signal.SIGINT)


def test_a_mistake_or_a_port_in_use_is_told_on_the_terminal(here):
    path = write_records(here / "a.tfrecord", [example(label=[1])])
    refused = tfr("view", path, "--no-open", "--where", "lable == 1", code=2)
    assert (refused.out, "Did you mean label?" in refused.err) == ("", True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in tfr("view", path, "--port", port, code=4).err


@pytest.mark.parametrize("target", ["/", "/main.js", "/api/about", "/api/value", "/nothing"])
def test_every_request_needs_the_token_or_its_cookie_and_the_servers_own_name(viewer, target):
    def status(query="", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return viewer.request(target + query, named).status

    token, served = f"?token={viewer.token}", 404 if target == "/nothing" else 200
    given = viewer.request(f"/{token}").headers["Set-Cookie"]
    cookie = given.partition(";")[0]
    assert (viewer.token in given, "HttpOnly; SameSite=Strict" in given) == (False, True)
    assert status(token) == status(Cookie=cookie) == served
    assert status(token, Host=f"localhost:{viewer.port}") == served
    assert status() == status("?token=%C3%A9") == status(Cookie=cookie[:-1]) == 403
    assert status(token, Host=f"example.test:{viewer.port}") == 403
    assert status(Cookie=cookie, Sec_Fetch_Site="same-site") == 403


def test_it_serves_only_its_own_files_and_changes_nothing(viewer):
    for target in ("/server.py", "/../session.py", "/%2e%2e/session.py", "/static/main.js"):
        assert viewer.request(f"{target}?token={viewer.token}").status == 404
    assert viewer.request(f"/api/about?token={viewer.token}", method="POST").status == 405
    policy = viewer.request(f"/?token={viewer.token}").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["svg", "page"])
def test_markup_in_a_value_is_only_ever_a_download(viewer, name):
    headers = viewer.response("value", path=[name, 0]).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"].startswith("attachment;")
    assert (headers["X-Content-Type-Options"], headers["Content-Security-Policy"]) == (
        "nosniff",
        "default-src 'none'; sandbox",
    )


def test_it_reads_a_url_and_shows_none_of_its_secrets():
    with bucket_server() as server:
        server.put("a.tfrecord", frames([example(id=[n]) for n in range(9)])[:-2])
        url = f"{server.url}/{BUCKET}/a.tfrecord?signature=hidden"
        with viewing(url) as client:
            told = client.ask("about"), client.page(), client.finished(), client.record(3)
    assert (told[2]["rows"], told[3]["record"]) == (8, 3)
    assert "hidden" not in repr(told)
