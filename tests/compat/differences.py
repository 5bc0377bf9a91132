"""Where today's tfr differs from the release on purpose.

Each pattern is matched against a command of cases.py, as a shell matches names. A command that
matches may differ in its output, but in its exit code only if it is also in CHANGED_EXITS. New keys
in a JSON report need no entry.
"""

CHANGED_OUTPUT = {
    "cat *--raw *-n 1 -o *.jpg": "One value goes to a file of that name, and not to a folder.",
    "cat *--raw *--sample *": "A value's file is numbered by its record's place in the input.",
    "convert */digits.csv -o o.csv": "CSV to CSV keeps each untouched cell as it is spelt.",
    "convert */unnamed.jsonl *": "A column whose name is empty is kept.",
    "cat */titled.csv": "A title above the header is not printed as a record.",
    "count */sidecar.tfrecord[*]": "A JSON sidecar that a glob matches is not a record.",
    "convert */deleted.avro --drop *": "An untouched field keeps its branch of a union.",
    "convert */bigquery.avro --drop *": "An untouched field keeps all its attributes.",
    "merge */durations *": "Durations are brought to the finest unit, and do not lose theirs.",
    "convert */struct.parquet *": "A struct with a field named base64 is not taken for bytes.",
}
CHANGED_EXITS = {
    "cat */nested.parquet --raw *": "--raw takes every name that `schema` lists.",
    "count */capture": "An Avro file of no bytes has no rows, like an empty TFRecord file.",
    "diff */deleted.avro */created.avro": "Values in different branches of a union differ.",
    "convert */mixed.avro *": "Each key of a map of unions has a type of its own.",
    "convert * --output-schema */table-contract.json *": "Dates pass their table's own contract.",
    # These warn now, which changes the exit code only under --strict.
    "* --strict */julian.avro": "Spark's legacy calendar moves old dates by days.",
    "* --strict */deleted.avro *.jsonl": "JSONL does not record the branch of a union.",
    "* --strict */delta": "A table's log is not read, so deleted rows may be among the records.",
    "* --strict */commas.tsv": "A .tsv that is separated by commas reads as one column.",
    "* --strict */headless.csv": "The header looks like data.",
    "* --strict */quotes.tsv": "A quoted cell swallows whole rows.",
    "* --strict */array.json": "A JSON array is read as one record.",
    "* --strict */tfds *": "A TFDS dataset's splits are pooled.",
    "* --strict */label.csv --schema *": "The input is not what --schema says.",
    "* --strict */digits.csv *.parquet": "A double changes a number's value.",
    "* --strict * --unwrap *.parquet": "An empty list becomes null.",
    "* --strict * -o o.parqet": "The output's extension is a near miss.",
    "split --strict * --by label *": "A part is empty.",
}
