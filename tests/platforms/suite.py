"""Runs commands.txt, and compares one system's results with another's. It needs only tfr.

Usage: python -m tests.platforms.suite record EXPECTED
       python -m tests.platforms.suite check EXPECTED NEW_FOLDER
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from tests import in_process


def commands():
    """Each command's line number, text and exit code."""
    lines = Path(__file__).with_name("commands.txt").read_text("utf-8").splitlines()
    for number, line in enumerate(lines, 1):
        command, _, code = line.partition("  # exit ")
        if command and not command.startswith("#"):
            yield number, command, int(code or 0)


def run_all(folder):
    """Keeps what each command printed in `folder`. Yields a line for each wrong exit code."""
    (folder / "printed").mkdir()
    for number, command, code in commands():  # In one process: an emulator is slow to start one.
        words, stdin = shlex.split(command), None
        if words[-2:-1] == ["<"]:
            words, stdin = words[:-2], (folder / words[-1]).read_bytes()
        words = [w.replace("/", os.sep) if w.startswith(("in/", "out/")) else w for w in words]
        done = in_process.run(words, stdin, folder)
        (folder / f"printed/line-{number:03}.stdout").write_bytes(done.stdout)
        (folder / f"printed/line-{number:03}.stderr").write_bytes(done.stderr)
        if done.returncode != code:
            yield f"tfr {command}: exit {done.returncode}, not {code}: {done.stderr}"


def record(folder):
    from tests.platforms.inputs import write_inputs

    write_inputs(folder / "in")
    yield from run_all(folder)


def check(expected, folder):
    shutil.copytree(expected / "in", folder / "in")
    yield from run_all(folder)
    wanted, found = _files(expected), _files(folder)
    for name in sorted(wanted.keys() | found.keys()):
        if name not in wanted or name not in found:
            yield f"{name} is {'missing' if name in wanted else 'extra'}"
        elif wanted[name] != found[name]:
            at = len(os.path.commonprefix([wanted[name], found[name]]))  # noqa: RUF071
            near = slice(max(0, at - 40), at + 60)
            yield f"{name}, at byte {at}: {found[name][near]} in place of {wanted[name][near]}"


def _files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


if __name__ == "__main__":
    action = {"record": record, "check": check}[sys.argv[1]]
    faults = list(action(*(Path(name).resolve() for name in sys.argv[2:])))
    sys.exit("\n".join(faults) or 0)
