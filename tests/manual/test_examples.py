"""Every example of the manual and of --help runs, in a real shell."""

import shutil
import sys

import pytest

from tests.command_reference import contexts
from tests.demo_data import write_demo
from tests.pages import PAGES, blocks, run_in
from tests.support import tfr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path / "data")
    for script in blocks(page, "sh"):
        run_in(tmp_path, ["bash", "-eo", "pipefail", "-c"], script)
    if program := "\n".join(blocks(page, "python")):
        run_in(tmp_path, [sys.executable, "-c"], program)


@pytest.mark.parametrize("context", list(contexts()), ids=lambda context: context.command_path)
def test_help_opens_with_a_sentence_and_two_examples_that_run(context, demo, tmp_path):
    sentence, examples = context.get_help().split("\n\n")[:2]
    assert sentence.endswith(".")
    heading, *lines = examples.splitlines()
    assert (heading, len(lines)) == ("Examples:", 2)
    shutil.copytree(demo, tmp_path / "data")
    tfr("merge", "data", "-o", "train.tfrecord", cwd=tmp_path)
    for line in lines:
        run_in(tmp_path, ["bash", "-eo", "pipefail", "-c"], f"{line}\nrm -rf out rescued*")
