"""TensorFlow Data Validation's `schema.pbtxt`, as a contract and from one."""

from typing import Any

from tfr_cli.errors import require_extra

SEQUENCE = "##SEQUENCE##"  # The struct whose children are a SequenceExample's feature lists.
TYPE_NAMES = {"bytes": "BYTES", "int64": "INT", "float": "FLOAT"}


def schema_messages() -> Any:
    """The module of TFDV's messages."""
    require_extra("tfdv", "tensorflow_metadata", "a TFDV schema", "tensorflow-metadata")
    from tensorflow_metadata.proto.v0 import schema_pb2

    return schema_pb2
