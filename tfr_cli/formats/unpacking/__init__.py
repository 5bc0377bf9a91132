"""Reading what is inside a record: the steps behind -d tfds, --decode, --explode and --load."""
