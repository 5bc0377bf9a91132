"""Measuring a dictionary of Parquet's."""

from tfr_cli.native import Buffer, fast_path


@fast_path
def longest_entry(page: Buffer) -> int | None:
    """The most bytes in one of a page's values, each of which follows its length as a uint32.

    None if the last does not end with the page.
    """
    return None
