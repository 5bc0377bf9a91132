"""One target under libFuzzer. run.py starts it, in the target's folder under build/fuzz.

A target is a module with `seeds(random)`, which yields inputs, and `check(data)`, which raises.
"""

import sys
import time
import traceback
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from random import Random

import atheris

from tests.fuzz import shadow

_MOST_SECONDS = 15  # Of the processor, with room to instrument what an input is first to import.


def keep_going(check):
    """Saves the shortest input for each way of failing, so that one fault hides no other."""
    shortest = {}

    def run(data):
        try:
            began = time.process_time()
            check(data)
            assert time.process_time() - began < _MOST_SECONDS, "a small input took too long"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            where = {(Path(frame.filename).name, frame.lineno) for frame in frames}
            name = f"{type(error).__name__}-{sha256(str(sorted(where)).encode()).hexdigest()[:8]}"
            if len(data) < shortest.get(name, sys.maxsize):
                shortest[name] = len(data)
                Path("findings", name).write_bytes(data)
                report = "".join(
                    line[:1500] for line in traceback.format_exception(error, limit=-6)
                )
                Path("findings", f"{name}.txt").write_text(report, errors="backslashreplace")

    return run


def main():
    name, *arguments = sys.argv[1:]
    shadow.install(Path("../_core.abi3.so").resolve())
    # The product imports much on first use, so this stays in force while the target runs.
    with atheris.instrument_imports(include=["tfr_cli"], enable_loader_override=False):
        target = import_module(f"tests.fuzz.fuzz_{name}")
        if arguments[0] == "--replay":
            target.check(Path(arguments[1]).read_bytes())
            return
        for number, seed in enumerate(target.seeds(Random(0))):
            Path("corpus", f"seed-{number}").write_bytes(seed)
        atheris.Setup([sys.argv[0], *arguments], keep_going(target.check))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
