"""The Python API, which `tfr_cli` itself offers."""
