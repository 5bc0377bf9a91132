"""`python -m tfr_cli` is `tfr`."""

from tfr_cli.cli.main import main

if __name__ == "__main__":
    main()
