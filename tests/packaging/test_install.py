"""Each way to install gives a command that does the main job outside the checkout."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from email import message_from_string

import pytest

from tests.support import ROOT, example, frames
from tfr_cli import __version__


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


def install_and_use(tmp_path, requirement, source, env=None):
    """`source` is the URL that the hint for a missing extra must lead back to."""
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
    assert run(programs / "tfr-cli", "--version") == tfr("--version")
    if source:
        query = [programs / "tfr", "sql", "select 1"]
        refusal = subprocess.run(query, capture_output=True, text=True)
        assert f"`pip install 'tfr-cli[sql] @ {source}" in refusal.stderr
    return tfr("--version")


def test_from_a_wheel(tmp_path, dist):
    (wheel,) = dist.glob("*.whl")
    assert "cp311-abi3" in wheel.name
    assert "native" in install_and_use(tmp_path, wheel, wheel.as_uri())


def test_from_an_sdist_with_no_compiler(tmp_path, dist):
    (sdist,) = dist.glob("*.tar.gz")
    no_compiler = dict.fromkeys(("CC", "CXX"), shutil.which("false"))
    assert "pure" in install_and_use(tmp_path, sdist, sdist.as_uri(), no_compiler)


def test_from_a_git_url(tmp_path):
    url = f"git+{ROOT.as_uri()}"
    assert "native" in install_and_use(tmp_path, url, url)


def test_the_wheel_has_every_file_of_the_package(dist):
    (wheel,) = dist.glob("*.whl")
    tracked = run("git", "ls-files", "tfr_cli", cwd=ROOT).splitlines()
    needed = {path for path in tracked if not path.endswith((".cpp", ".md"))}
    assert needed - set(zipfile.ZipFile(wheel).namelist()) == set()


def metadata_of(folder):
    (sdist,) = folder.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        file = archive.extractfile(f"tfr_cli-{__version__}/PKG-INFO")
        return message_from_string(file.read().decode())


def links_in(metadata):
    return re.findall(r"\]\(([^)]*)\)", metadata.get_payload())


def test_the_description_has_no_link_into_a_repository_that_it_does_not_know(dist):
    metadata = metadata_of(dist)
    assert metadata["Description-Content-Type"] == "text/markdown"
    assert (links_in(metadata), metadata["Project-URL"]) == ([], None)
    assert "Commands (`docs/commands.md`)" in metadata.get_payload()


def test_a_release_links_to_its_tag_and_installs_by_name(tmp_path):
    home = "https://code.test/owner/tfr"
    env = os.environ | {"TFR_RELEASE_REPOSITORY": home, "TFR_RELEASE_TAG": "v1"}
    run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, ROOT, env=env)
    metadata = metadata_of(tmp_path)
    links = links_in(metadata)
    assert {f"{home}/raw/v1/docs/viewer.png", f"{home}/blob/v1/docs/commands.md"} <= set(links)
    assert all(link.startswith(home) for link in links)
    assert f"Source, {home}" in metadata.get_all("Project-URL")
    assert "pip install 'tfr-cli[all]'" in metadata.get_payload()
    assert "In a clone of this repository" not in metadata.get_payload()


def test_the_extra_all_needs_no_other_install(tmp_path, dist):
    (wheel,) = dist.glob("*.whl")
    install_and_use(tmp_path, f"{wheel}[all]", source=None)
    tfr = tmp_path / "env" / "bin" / "tfr"
    for suffix in ("parquet", "npz", "array_record"):
        run(tfr, "convert", "a.avro", "-o", f"a.{suffix}", cwd=tmp_path)
    assert (
        run(tfr, "sql", "select count(*) as n from data", "a.parquet", cwd=tmp_path) == '{"n":1}\n'
    )
    run(
        tfr.with_name("python"),
        "-c",
        "import PIL, gcsfs, s3fs, starlette, tensorflow_metadata, uvicorn",
    )
