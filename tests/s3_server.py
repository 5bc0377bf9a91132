"""A real S3 server on loopback, for the tests and the benchmark: SeaweedFS, found on PATH."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

BUCKET = "tfr-test"
_KEY, _SECRET = "test-key", "test-secret"
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def available():
    return shutil.which("weed") is not None


@contextmanager
def s3_server():
    """Run a server that has the empty bucket BUCKET, and yield the environment that reaches it."""
    assert available(), "SeaweedFS's `weed` is not on PATH; conda-forge has it as seaweedfs"
    ports = dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
    environment = environment_for(f"http://127.0.0.1:{ports['s3.port']}")
    with tempfile.TemporaryDirectory(prefix="tfr-s3-") as name:
        folder = Path(name)
        with open(folder / "log", "wb") as log:
            server = subprocess.Popen(_command(folder, ports), stdout=log, stderr=log, cwd=folder)
        try:
            _wait_until_writable(server, ports["s3.port"], environment, folder / "log")
            yield environment
        finally:
            server.kill()
            server.wait()
            for name, port in ports.items():  # It offers no option to put these elsewhere.
                Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(True)


def client(environment):
    """A botocore client, which shares no code with tfr's way to the server."""
    import botocore.config
    import botocore.handlers
    import botocore.session

    s3 = botocore.session.Session().create_client(
        "s3",
        endpoint_url=environment["AWS_ENDPOINT_URL"],
        region_name=environment["AWS_DEFAULT_REGION"],
        aws_access_key_id=_KEY,
        aws_secret_access_key=_SECRET,
        config=botocore.config.Config(
            signature_version="s3v4", retries={"max_attempts": 0}, proxies={}
        ),
    )
    # After an empty upload with `Expect: 100-continue`, botocore can misread the next answer.
    s3.meta.events.unregister("before-call.s3", botocore.handlers.add_expect_header)
    return s3


def environment_for(endpoint):
    return {
        "AWS_ACCESS_KEY_ID": _KEY,
        "AWS_SECRET_ACCESS_KEY": _SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }


def _command(folder, ports):
    identity = {
        "name": "test",
        "credentials": [{"accessKey": _KEY, "secretKey": _SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 64,
        "filer.localSocket": folder / "filer.sock",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.localSocket": folder / "s3.sock",
        "s3.port.iceberg": 0,
        **ports,
    }
    return ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]


def _free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def _wait_until_writable(server, port, environment, log):
    from botocore.exceptions import BotoCoreError, ClientError

    s3, deadline = client(environment), time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket=BUCKET)
            for _ in range(2):  # The second write waits until the volumes are made.
                s3.put_object(Bucket=BUCKET, Key="ready", Body=bytes(4096))
            s3.delete_object(Bucket=BUCKET, Key="ready")
            return
        except (BotoCoreError, ClientError):
            time.sleep(0.2)
    raise RuntimeError(f"no S3 server came up on port {port}:\n{log.read_text()[-3000:]}")
