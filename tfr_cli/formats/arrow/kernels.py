"""Arrow's compute functions, by name.

`pyarrow.compute` makes a wrapper and a docstring for each of 300 functions as it is imported,
which takes a tenth of a small job's time.
"""

from pyarrow._compute import call_function

from tfr_cli.formats.arrow.arrow_types import Arrow


def compute(function: str, *arguments: Arrow) -> Arrow:
    return call_function(function, list(arguments))
