"""The pages of the manual, and how their examples are run."""

import os
import re
import subprocess
from pathlib import Path

from tests.support import ROOT, TFR

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def run_in(folder, program, script):
    env = os.environ | {"PATH": f"{Path(TFR).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*program, script], cwd=folder, env=env, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"
