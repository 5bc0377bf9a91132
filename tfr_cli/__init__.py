"""Read, check and convert TFRecord and Avro files, without TensorFlow."""

__version__ = "0.1.0"
