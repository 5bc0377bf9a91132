"""Row values, feature types, the contract, and mappings to Avro and Arrow types."""
