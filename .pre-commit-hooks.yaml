- id: tfr-validate
  name: Validate record files
  description: Checks TFRecord and Avro files for damage, or against a contract.
  # pre-commit passes only the changed files, which may be some of a dataset's shards.
  entry: tfr validate --partial
  language: python
  files: (?i)\.(tfrecords?|tfrec|avro)(-\d+-of-\d+)?(\.(gz|gzip|zz|zlib|deflate|bz2|xz|zst|lz4|snappy))?$
  require_serial: true  # tfr uses every core by itself, and gives one report.
