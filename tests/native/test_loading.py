"""Whether the compiled core is there, whole and in use."""

import importlib
import os
import pkgutil
import shutil
from pathlib import Path

import pytest

from tests.support import REQUIRE_ALL, ROOT, frames, needs_core, tfr
from tfr_cli import native
from tfr_cli.native import CORE, TWINS


def test_the_version_names_the_core_and_ci_has_built_it():
    pure = os.environ.get("TFR_PURE") == "1"
    assert CORE or pure or not REQUIRE_ALL
    assert ("native" if CORE else "pure") in tfr("--version").out
    assert "pure" in tfr("--version", env={"TFR_PURE": "1"}).out


@needs_core
def test_the_core_has_every_function_that_python_declares():
    for module in pkgutil.walk_packages(native.__path__, "tfr_cli.native."):
        importlib.import_module(module.name)
    sources = (path.read_text() for path in Path(native.__path__[0]).rglob("*.py"))
    assert len(TWINS) == sum(source.count("\n@compiled\n") for source in sources)
    assert native.CORE_FAULTS == []


@pytest.mark.parametrize(
    ("core", "said"),
    [("raise ImportError('wrong CPU')", "does not load (wrong CPU)"), ("", "lacks ")],
)
def test_a_broken_core_says_so_and_the_twins_go_on(tmp_path, core, said):
    unbuilt = shutil.ignore_patterns("_core.*", "*.cpp", "*.h")
    shutil.copytree(ROOT / "tfr_cli", tmp_path / "tfr_cli", ignore=unbuilt)
    env = {"PYTHONPATH": str(tmp_path), "TFR_PURE": "0"}
    assert tfr("count", stdin=frames([b"a"]), env=env).err == ""
    (tmp_path / "tfr_cli/native/_core.py").write_text(core)
    run = tfr("count", stdin=frames([b"a"]), env=env)
    assert run.out == "1\n" and run.err.count("\n") == 1 and said in run.err
