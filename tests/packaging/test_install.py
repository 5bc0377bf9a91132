"""Each way to install gives a command that does the main job outside the checkout."""

import gzip
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, example, frames


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return folder


def install_and_use(tmp_path, requirement, env=None):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs = tmp_path / "env" / "bin"
    run(programs / "pip", "install", "--no-cache-dir", requirement, env=os.environ | (env or {}))
    (tmp_path / "a.tfrecord.gz").write_bytes(gzip.compress(frames([example(fare=[4.3])])))

    def tfr(*arguments):
        return run(programs / "tfr", *arguments, cwd=tmp_path)

    assert "OK: 1 file, 1 record" in tfr("validate", "a.tfrecord.gz")
    tfr("convert", "a.tfrecord.gz", "-o", "a.avro")
    assert tfr("cat", "a.tfrecord.gz") == tfr("cat", "a.avro") == '{"fare":[4.3]}\n'
    assert "floatList" in tfr("cat", "a.avro", "--to", "proto-json")
    assert "<style>" in tfr("stats", "a.avro", "--html", "-")
    return tfr("--version")


def test_from_a_wheel(tmp_path, dist):
    (wheel,) = dist.glob("*.whl")
    assert "cp311-abi3" in wheel.name
    assert "native" in install_and_use(tmp_path, wheel)


def test_from_an_sdist_with_no_compiler(tmp_path, dist):
    (sdist,) = dist.glob("*.tar.gz")
    no_compiler = dict.fromkeys(("CC", "CXX"), shutil.which("false"))
    assert "pure" in install_and_use(tmp_path, sdist, no_compiler)


def test_from_a_git_url(tmp_path):
    assert "native" in install_and_use(tmp_path, f"git+{ROOT.as_uri()}")
