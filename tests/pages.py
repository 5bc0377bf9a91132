"""The pages of the manual, and how their examples are run.

A page's blocks run in order, in one folder, where `data/` holds the demo dataset.

| Block | What is checked |
| --- | --- |
| `sh` | It succeeds. |
| `console` | Each `$ command` prints the lines under it on a terminal, if any are shown. |
| `python` | It succeeds. All of a page's make one program, which runs after the shell's blocks. |
| `output` | The `python` block before it prints this. |

A command goes on after a `\\`, and through a here-document. It exits 0, unless it ends with a
comment such as `# exit 1`. In shown output, a line `...` stands for any lines, and `...` within a
line for any text.

Usage: python -m tests.pages PAGE...    Replaces shown output that is wrong with the real one.
"""

import os
import pty
import re
import subprocess
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.demo_data import write_demo
from tests.support import ROOT, TFR

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = ["bash", "-eo", "pipefail", "-c"]
COLUMNS = 100
BLOCK = re.compile(r"(?ms)^```(?P<language>[^\n]+)\n(?P<body>.*?)^```")
COMMAND = re.compile(
    r"""(?mx) ^\$\ (?P<script> (?:.*\\\n)* (?: .*<<'(?P<end>\w+)'.*\n (?:.*\n)*? (?P=end) | .* ) )\n
    (?P<shown> (?: (?!\$\ ) .*\n )* )"""
)
# A progress bar, for which the cursor is hidden; then any other control of the terminal.
ERASED = re.compile(r"(?s)\x1b\[\?25l.*?\x1b\[\?25h|\x1b\[[0-9;?]*[A-Za-z]|\r")


class Output(NamedTuple):
    """What an example printed, and what the page shows for it from the character `start` on."""

    start: int
    shown: str
    printed: str

    @property
    def is_true(self):
        pattern = "".join(
            r"(?:.*\n)*" if line.strip() == "..." else re.escape(line).replace(r"\.\.\.", ".*")
            for line in self.shown.splitlines(keepends=True)
        )
        return re.fullmatch(pattern, self.printed) is not None


def blocks(page, language):
    found = BLOCK.finditer(page.read_text())
    return [block["body"] for block in found if block["language"] == language]


def environment():
    return os.environ | {"PATH": f"{Path(TFR).parent}{os.pathsep}{os.environ['PATH']}"}


def run_in(folder, program, script):
    done = subprocess.run(
        [*program, script],
        cwd=folder,
        env=environment(),
        capture_output=True,
        stdin=subprocess.DEVNULL,
        timeout=300,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"
    return done.stdout.decode(errors="replace")


def run_on_terminal(folder, script):
    """What a command leaves on the screen."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, COLUMNS))
    process = subprocess.Popen(
        [*SHELL, script],
        cwd=folder,
        env=environment() | {"NO_COLOR": "1", "TFR_PAGER": "cat", "TERM": "xterm"},
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    written = b""
    with suppress(OSError):  # How Linux tells that the last writer has gone.
        while piece := os.read(screen, 1 << 16):
            written += piece
    os.close(screen)
    text = ERASED.sub("", written.decode())
    expected = re.search(r"# exit (\d+)", script)
    assert process.wait() == (int(expected[1]) if expected else 0), f"{script}\n{text}"
    return trimmed(text)


def trimmed(text):
    return "".join(line.rstrip() + "\n" for line in text.rstrip().splitlines())


def run_examples(page, folder):
    """Runs a page's examples, and yields an `Output` for each that shows one."""
    program, output_blocks = [], []
    for block in BLOCK.finditer(page.read_text()):
        if block["language"] == "sh":
            run_in(folder, SHELL, block["body"])
        elif block["language"] == "console":
            assert block["body"].startswith("$ "), block["body"]
            for command in COMMAND.finditer(block["body"]):
                printed = run_on_terminal(folder, command["script"])
                if command["shown"]:
                    start = block.start("body") + command.start("shown")
                    yield Output(start, command["shown"], printed)
        elif block["language"] == "python":
            program.append(f"print(end='\\f')\n{block['body']}")
        elif block["language"] == "output":
            output_blocks.append((block, len(program)))
    if program:
        printed = run_in(folder, [sys.executable, "-c"], "\n".join(program)).split("\f")
        for block, number in output_blocks:
            yield Output(block.start("body"), block["body"], trimmed(printed[number]))


def refresh(page):
    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder) / "data")
        wrong = [output for output in run_examples(page, folder) if not output.is_true]
    text = page.read_text()
    for start, shown, printed in sorted(wrong, reverse=True):
        text = text[:start] + printed + text[start + len(shown) :]
    page.write_text(text)
    print(f"{page}: replaced {len(wrong)}")


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        refresh(Path(name))
