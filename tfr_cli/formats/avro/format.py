"""Avro's object container files."""

from tfr_cli.formats.avro.batch import AvroBatch
from tfr_cli.formats.avro.container.codecs import CODECS
from tfr_cli.formats.avro.reader import AvroReader
from tfr_cli.formats.avro.writer import AvroWriter

__all__ = ["CODECS", "READER", "WRITER", "AvroBatch"]

READER = AvroReader
WRITER = AvroWriter
