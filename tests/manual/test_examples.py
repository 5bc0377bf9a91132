"""Every example of the manual and of --help runs in a real shell, and prints what is shown."""

import shlex
import shutil

import pytest

from tests.command_reference import contexts
from tests.demo_data import write_demo
from tests.pages import PAGES, SHELL, run_examples, run_in
from tests.support import tfr
from tests.viewing import viewing


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_print_what_it_shows(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path / "data")
    for output in run_examples(page, tmp_path):
        if not output.is_true:
            assert output.shown == output.printed, "`python -m tests.pages PAGE` replaces it"


@pytest.mark.parametrize("context", list(contexts()), ids=lambda context: context.command_path)
def test_help_opens_with_a_sentence_and_two_examples_that_run(context, demo, here):
    sentence, examples = context.get_help().split("\n\n")[:2]
    assert sentence.endswith(".")
    heading, *lines = examples.splitlines()
    assert (heading, len(lines)) == ("Examples:", 2)
    shutil.copytree(demo, here / "data")
    tfr("merge", "data", "-o", "train.tfrecord")
    for line in lines:
        if context.info_name == "view":
            show_first_page(here, line)
        else:
            run_in(here, SHELL, f"{line}\nrm -rf out rescued*")


def show_first_page(folder, line):
    """A viewer serves until it is stopped, and the example's port may be in use."""
    (folder / "contract.json").write_text(tfr("schema", "data", "--json").out)
    with viewing(*shlex.split(line.replace("--port 8080", "--port 0"))[2:]) as client:
        assert client.page()[0]
