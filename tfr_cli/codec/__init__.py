"""TFRecord frames and Avro blocks: read, write and resynchronise."""
