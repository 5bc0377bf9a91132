"""The commands that both versions run. `{in}` is the folder of inputs.py."""

from tests.support import expected_samples

TABLES = ["examples.tfrecord", "table.avro", "table.parquet", "table.jsonl", "table.csv"]
OUTPUTS = ["o.tfrecord", "o.avro", "o.parquet", "o.jsonl", "o.csv", "o.json --to proto-json"]
OPTIONS = [
    "--fields word,id",
    "--drop word",
    "--rename word=text",
    "--fill-null 0",
    "--fill-null a=1.5 --cast b=float",
    "--cast id=bytes",
    "--cast a=int64",
    "--fill-null 0 --pack x=a,b --cast x=float --fields x,id",
    "--fields absent",
    "--unwrap",
    "--skip 7 --sample 0.5 --seed 3 -n 20",
    "--shuffle --seed 2",
]
READING = ["count", "cat", "validate --json", "schema --json", "stats --json"]
INSPECTING = [
    *READING,
    "cat --with-source -n 2",
    "cat --to pretty -n 2",
    "cat --int64-as-string -n 2",
    "count --json",
    "schema",
    "schema --as tf",
    "schema --as avro",
    "schema --as spark",
    "stats",
]
STORED = [
    f"stored-{name}.{suffix}"
    for name in ("examples", "unwrapped", "sequences", "table")
    for suffix in ("avro", "parquet")
] + ["stored-examples.jsonl", "stored-shards"]


def samples():
    for sample in expected_samples("tfrecord") + expected_samples("avro"):
        path = "{samples}/" + sample["file"]
        yield from (f"{verb} {path}" for verb in READING)
        other = "o.avro" if sample["file"].startswith("tfrecord") else "o.tfrecord"
        yield from (f"convert {path} -o {output}" for output in (other, "o.parquet"))


def pairs_of_formats():
    for name in [*TABLES, "sequences.tfrecord", "examples.json"]:
        yield from (f"{verb} {{in}}/{name}" for verb in INSPECTING)
        yield from (f"convert {{in}}/{name} -o {output}" for output in OUTPUTS)
        yield f"split {{in}}/{name} --ratio a=3,b=1 --by id -o p.{name.split('.')[1]}"
        yield f"split {{in}}/{name} --shuffle --shards 3 -o p.tfrecord.gz"
        yield f"merge {{in}}/{name} {{in}}/{name} -o o.avro"
        yield f"diff {{in}}/{name} {{in}}/table.avro --json"


def column_options():
    for name in TABLES:
        for number, options in enumerate(OPTIONS):
            for output in OUTPUTS[0], OUTPUTS[1 + number % 2], OUTPUTS[3 + number % 2]:
                yield f"convert {{in}}/{name} {options} -o {output}"


def damage():
    for name in "cut.tfrecord", "flipped.tfrecord":
        yield from (f"{verb} {{in}}/{name}" for verb in READING)
        yield f"cat {{in}}/{name} --skip-corrupt"
        yield f"repair {{in}}/{name} --json -o o.tfrecord"


def stored_by_the_release():
    """These must also succeed."""
    for name in STORED:
        yield from (f"{verb} {{in}}/{name}" for verb in ("cat", "validate --json", "schema --json"))
        yield f"convert {{in}}/{name} -o o.tfrecord"
    yield "diff {in}/stored-examples.avro {in}/examples.tfrecord"
    yield "diff {in}/stored-sequences.parquet {in}/sequences.tfrecord"
    yield "index --check {in}/indexed.tfrecord"
    yield "cat {in}/indexed.tfrecord --skip 50"
    yield "validate --json {in}/examples.tfrecord --schema {in}/contract.json"
    yield "validate --json {in}/sequences.tfrecord --schema {in}/sequences-contract.json"
    yield "convert {in}/stored-examples.jsonl --schema {in}/contract.json -o o.tfrecord"
    yield "convert {in}/examples.tfrecord --output-schema {in}/contract.json -o o.avro"
    yield "convert {in}/table.parquet --output-schema {in}/table.avsc -o o.avro"


# Each shows an entry of differences.py. With --strict, a new warning shows as an exit code.
MENDED = [
    "cat {in}/examples.tfrecord --raw word -n 1 -o o.jpg",
    "cat {in}/examples.tfrecord --raw word --sample 0.3 --seed 1 -o .",
    "cat {in}/nested.parquet --raw images/bytes -o .",
    "convert {in}/digits.csv -o o.csv",
    "convert {in}/unnamed.jsonl -o o.csv",
    "cat {in}/titled.csv",
    "count {in}/capture",
    "count {in}/sidecar.tfrecord*",
    "convert {in}/deleted.avro --drop x -o o.avro",
    "diff {in}/deleted.avro {in}/created.avro",
    "convert {in}/bigquery.avro --drop x -o o.avro",
    "convert {in}/mixed.avro -o o.tfrecord",
    "merge {in}/durations -o o.parquet",
    "convert {in}/struct.parquet -o o.tfrecord",
    "convert {in}/table.avro --output-schema {in}/table-contract.json -o o.tfrecord",
    "cat --strict {in}/julian.avro",
    "convert --strict {in}/deleted.avro -o o.jsonl",
    "count --strict {in}/delta",
    "cat --strict {in}/commas.tsv",
    "cat --strict {in}/headless.csv",
    "count --strict {in}/quotes.tsv",
    "count --strict {in}/array.json",
    "merge --strict {in}/tfds -o o.tfrecord",
    "convert --strict {in}/label.csv --schema {in}/label.json -o o.tfrecord",
    "convert --strict {in}/digits.csv -o o.parquet",
    "convert --strict {in}/sidecar.tfrecord --unwrap -o o.parquet",
    "convert --strict {in}/examples.tfrecord -o o.parqet",
    "split --strict {in}/label.csv --ratio a=9,b=1 --by label -o p.csv",
]
MUST_SUCCEED = list(stored_by_the_release())
CASES = [*samples(), *pairs_of_formats(), *column_options(), *damage(), *MENDED, *MUST_SUCCEED]
