"""A data source for PySpark 4, which needs no jar. Spark's workers need tfr installed."""

from typing import Any

from tfr_cli.errors import UsageError


def register(spark: Any) -> None:
    """Give this session `spark.read.format("tfr")` and `frame.write.format("tfr")`."""
    if not hasattr(spark, "dataSource"):
        raise UsageError("the data source needs a session of PySpark 4: see tfr's `spark` extra")
    from tfr_cli.spark.source import TfrDataSource

    spark.dataSource.register(TfrDataSource)
