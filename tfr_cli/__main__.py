"""Where `tfr` and `python -m tfr_cli` start."""

import gc
import sys


def main() -> None:
    # Imports and rows make many objects and few cycles. Collecting as often as Python does by
    # default, and again on the way out, would be a fifth of a small job's time.
    gc.set_threshold(100_000)
    from tfr_cli.cli.main import main as run_program

    code = run_program()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
