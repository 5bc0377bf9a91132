"""Avro's object container files."""

from tfr_cli.codec.avro_codecs import CODECS
from tfr_cli.formats.avro_batch import AvroBatch
from tfr_cli.formats.avro_reader import AvroReader
from tfr_cli.formats.avro_writer import AvroWriter

__all__ = ["CODECS", "READER", "WRITER", "AvroBatch"]

READER = AvroReader
WRITER = AvroWriter
