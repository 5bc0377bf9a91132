"""Runs commands with whichever tfr this Python has, each in a child and a folder of its own.

Usage: python -I worker.py FOLDER < COMMANDS.json. Command N leaves FOLDER/N/{stdout,stderr,code},
and what it wrote in FOLDER/N/out. Forking spares each the imports.
"""

import gc
import json
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import tfr_cli.cli.main


def run(arguments, folder):
    (folder / "out").mkdir(parents=True)
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        (folder / "code").write_text(str(code))
        return
    os.chdir(folder / "out")
    for descriptor, name in (1, "stdout"), (2, "stderr"):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["tfr", *arguments]
    code = tfr_cli.cli.main.main()
    sys.stdout.flush()
    os._exit(code)


for module in pkgutil.walk_packages(tfr_cli.__path__, "tfr_cli.", onerror=lambda name: None):
    with suppress(ImportError):  # Of an extra that is not installed.
        import_module(module.name)
gc.freeze()
for number, arguments in enumerate(json.load(sys.stdin)):
    run(arguments, Path(sys.argv[1]) / str(number))
