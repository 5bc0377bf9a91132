"""The manual is true: its examples run, and what is generated is up to date."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command_reference import contexts, reference
from tests.demo_data import write_demo
from tests.support import ROOT, TFR, tfr
from tfr_cli.errors import ERROR_CODES
from tfr_cli.limits import Limits

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_in(folder, program, script):
    env = os.environ | {"PATH": f"{Path(TFR).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*program, script], cwd=folder, env=env, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path / "data")
    for script in blocks(page, "sh"):
        run_in(tmp_path, ["bash", "-eo", "pipefail", "-c"], script)
    if program := "\n".join(blocks(page, "python")):
        run_in(tmp_path, [sys.executable, "-c"], program)
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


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


def test_generated_files_are_up_to_date():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make generate`"
    for shell, name in {"bash": "tfr.bash", "zsh": "_tfr", "fish": "tfr.fish"}.items():
        assert (ROOT / "completions" / name).read_text() == tfr("completion", shell).out


def test_every_page_code_and_limit_is_listed():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    problems = (ROOT / "docs/problems.md").read_text()
    assert [name for name in (*ERROR_CODES, *Limits._fields) if f"`{name}`" not in problems] == []
