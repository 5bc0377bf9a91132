"""Arrow's types as Spark's, and back."""

from __future__ import annotations

from inspect import signature
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

_MOST_DIGITS = 38  # Of a decimal in Spark.


def arrow_schema(schema: Any) -> Any:
    # The first releases of PySpark 4 take UTC for granted, and later ones must be told.
    zone = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(schema, **zone)


def spark_schema(schema: Any) -> Any:
    return from_arrow_schema(pa.schema(map(_for_spark, schema)), prefer_timestamp_ntz=True)


def _for_spark(field: Any) -> Any:
    """Spark has no unsigned integer, time of day or very long decimal."""
    type_ = field.type
    if pa.types.is_struct(type_):
        type_ = pa.struct(map(_for_spark, type_))
    elif pa.types.is_map(type_):
        type_ = pa.map_(type_.key_field, _for_spark(type_.item_field))
    elif pa.types.is_list(type_):
        type_ = pa.list_(_for_spark(type_.value_field))
    elif type_ == pa.uint64():
        type_ = pa.decimal128(20)
    elif pa.types.is_time(type_) or getattr(type_, "precision", 0) > _MOST_DIGITS:
        type_ = pa.string()
    return field.with_type(type_)
