# Completion for tfr. Made by `tfr completion fish`.
function __tfr_features
  set -l word (commandline -ct | string replace -r -- '^--[^=]*=' '')
  command tfr __features -- (commandline -p | string collect) "$word" 2>/dev/null
end
complete -c tfr -n __fish_use_subcommand -f
complete -c tfr -n __fish_use_subcommand -l version -d 'Show the version, and whether the compiled core is in use'
complete -c tfr -n __fish_use_subcommand -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n __fish_use_subcommand -l no-color -d 'Print without colours'
complete -c tfr -n __fish_use_subcommand -l debug -d 'Show the traceback of an error'
complete -c tfr -n __fish_use_subcommand -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a cat -d 'Print records'
complete -c tfr -n '__fish_seen_subcommand_from cat' -s o -l output -d 'Write to this file' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l with-source -d 'Add each records file, index and offset'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l full -d 'Do not shorten long values on a terminal'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l no-pager -d 'Do not use a pager'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l raw -d 'Write only this features bytes' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l name -d 'Name the files of --raw, as in label/.jpg' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l watch -d 'Look for new files this often, and read each once it has stopped growing' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l idle-timeout -d 'End --watch when no file has come for this long' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l rejects -d 'Write the records that --where, --unique, --unique-by or a contract drops to this file' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l to -d 'Write as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz, tfds, hf, pretty, raw' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf pretty raw'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l schema-id -d 'The id to put in each message of --to confluent' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from cat' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l encoder -d 'What to write as each TFRecord payload' -r -f -a 'bytes utf-8 json pickle example sequence-example tensor event proto elwc'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l output-schema -d 'The contract, .pbtxt or .avsc that the output must fit' -r -F
complete -c tfr -n '__fish_seen_subcommand_from cat' -l unwrap -d 'Write a feature as a single value, and not a list, if no record has more than one'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l int64-as-string -d 'Write integers in JSON as strings, so that jq does not round large ones'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l dtype -d 'The type of the numbers in .npy or .npz, such as uint16' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l flat -d 'For .npy'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l keep-formulas -d 'Do not escape the CSV cells that a spreadsheet would run as formulas'
complete -c tfr -n '__fish_seen_subcommand_from cat' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from cat' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from cat' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from cat' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from cat' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a count -d 'Count the records'
complete -c tfr -n '__fish_seen_subcommand_from count' -l per-file -d 'List each files count and path'
complete -c tfr -n '__fish_seen_subcommand_from count' -l json -d 'Print the result as JSON'
complete -c tfr -n '__fish_seen_subcommand_from count' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from count' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from count' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from count' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from count' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from count' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from count' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from count' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from count' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from count' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from count' -l watch -d 'Look for new files this often, and read each once it has stopped growing' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l idle-timeout -d 'End --watch when no file has come for this long' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from count' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from count' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from count' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from count' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from count' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from count' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from count' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from count' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from count' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from count' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from count' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from count' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from count' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from count' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l by -d 'Count the records for each value of this feature, commonest first' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from count' -l no-verify -d 'Do not check the payloads checksums'
complete -c tfr -n '__fish_seen_subcommand_from count' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from count' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from count' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from count' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from count' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from count' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from count' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from count' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a validate -d 'Check every file to its end, then the dataset as a whole'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l json -d 'Print the report as JSON'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l junit -d 'Also write the report as JUnit XML' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l markdown -d 'Also add a short Markdown report to the end of this file, such as GITHUB_STEP_SUMMARY' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l list-bad -d 'Print only the paths of the files that fail'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l watch -d 'Look for new files this often, and read each once it has stopped growing' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l idle-timeout -d 'End --watch when no file has come for this long' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l expect-count -d 'Fail unless the number of records is N, or in this range' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l manifest -d 'Fail unless the files match this output of tfr manifest' -r -F
complete -c tfr -n '__fish_seen_subcommand_from validate' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from validate' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from validate' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from validate' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from validate' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a convert -d 'Convert any format and compression to any other'
complete -c tfr -n '__fish_seen_subcommand_from convert' -s o -l output -d 'The file to write, or - for stdout' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l rejects -d 'Write the records that --where, --unique, --unique-by or a contract drops to this file' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l to -d 'Write as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz, or a folder as tfds or hf' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l features -d 'For --to tfds or hf' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l as-split -d 'For --to tfds or hf' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l image -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l label -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l schema-id -d 'The id to put in each message of --to confluent' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from convert' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l encoder -d 'What to write as each TFRecord payload' -r -f -a 'bytes utf-8 json pickle example sequence-example tensor event proto elwc'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l output-schema -d 'The contract, .pbtxt or .avsc that the output must fit' -r -F
complete -c tfr -n '__fish_seen_subcommand_from convert' -l unwrap -d 'Write a feature as a single value, and not a list, if no record has more than one'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l int64-as-string -d 'Write integers in JSON as strings, so that jq does not round large ones'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l dtype -d 'The type of the numbers in .npy or .npz, such as uint16' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l flat -d 'For .npy'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l keep-formulas -d 'Do not escape the CSV cells that a spreadsheet would run as formulas'
complete -c tfr -n '__fish_seen_subcommand_from convert' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from convert' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from convert' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from convert' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from convert' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a split -d 'Split a dataset into shards, parts such as train and test, or key=value folders'
complete -c tfr -n '__fish_seen_subcommand_from split' -s o -l output -d 'The shards name' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from split' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from split' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from split' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from split' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from split' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from split' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from split' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from split' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from split' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from split' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from split' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from split' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from split' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l rejects -d 'Write the records that --where, --unique, --unique-by or a contract drops to this file' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from split' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from split' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l shards -d 'Write N shards with equal numbers of records, in the inputs order' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l records -d 'Put N records in each shard' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l size -d 'Put at most this many bytes in each shard, counted before compression' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l window -d 'Start a new shard this often, while records keep coming through a pipe' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l partition-by -d 'Put the records in Sparks key=value folders, by these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l ratio -d 'Assign records at random to named parts, as in train=80,test=20' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l by -d 'With --ratio, put all records that share a value of this feature in one part' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l stratify -d 'With --ratio, give each part its share of the records of every value of this feature' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l template -d 'The numbering in a shards name' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l suffix -d 'End each shards name with this text' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l to -d 'Write as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz, or a folder as tfds or hf' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf'
complete -c tfr -n '__fish_seen_subcommand_from split' -l features -d 'For --to tfds or hf' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l as-split -d 'For --to tfds or hf' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l image -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l label -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from split' -l schema-id -d 'The id to put in each message of --to confluent' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from split' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from split' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from split' -l encoder -d 'What to write as each TFRecord payload' -r -f -a 'bytes utf-8 json pickle example sequence-example tensor event proto elwc'
complete -c tfr -n '__fish_seen_subcommand_from split' -l output-schema -d 'The contract, .pbtxt or .avsc that the output must fit' -r -F
complete -c tfr -n '__fish_seen_subcommand_from split' -l unwrap -d 'Write a feature as a single value, and not a list, if no record has more than one'
complete -c tfr -n '__fish_seen_subcommand_from split' -l int64-as-string -d 'Write integers in JSON as strings, so that jq does not round large ones'
complete -c tfr -n '__fish_seen_subcommand_from split' -l dtype -d 'The type of the numbers in .npy or .npz, such as uint16' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l flat -d 'For .npy'
complete -c tfr -n '__fish_seen_subcommand_from split' -l keep-formulas -d 'Do not escape the CSV cells that a spreadsheet would run as formulas'
complete -c tfr -n '__fish_seen_subcommand_from split' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from split' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from split' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from split' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from split' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from split' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from split' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from split' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a merge -d 'Join the inputs into one file, in order or interleaved'
complete -c tfr -n '__fish_seen_subcommand_from merge' -s o -l output -d 'The file to write, or - for stdout' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l interleave -d 'Take a record from each input in turn'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l rejects -d 'Write the records that --where, --unique, --unique-by or a contract drops to this file' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l to -d 'Write as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz, or a folder as tfds or hf' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l features -d 'For --to tfds or hf' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l as-split -d 'For --to tfds or hf' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l image -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l label -d 'For --to tfds or hf' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l schema-id -d 'The id to put in each message of --to confluent' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from merge' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l encoder -d 'What to write as each TFRecord payload' -r -f -a 'bytes utf-8 json pickle example sequence-example tensor event proto elwc'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l output-schema -d 'The contract, .pbtxt or .avsc that the output must fit' -r -F
complete -c tfr -n '__fish_seen_subcommand_from merge' -l unwrap -d 'Write a feature as a single value, and not a list, if no record has more than one'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l int64-as-string -d 'Write integers in JSON as strings, so that jq does not round large ones'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l dtype -d 'The type of the numbers in .npy or .npz, such as uint16' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l flat -d 'For .npy'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l keep-formulas -d 'Do not escape the CSV cells that a spreadsheet would run as formulas'
complete -c tfr -n '__fish_seen_subcommand_from merge' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from merge' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from merge' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from merge' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from merge' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a schema -d 'Show each features type, lengths and presence, over all records'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l json -d 'Print a contract, for tfr validate --schema'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l as -d 'Print TensorFlows parse spec' -r -f -a 'tf avro canonical fingerprint spark tfdv'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l tight -d 'With --json or --as tfdv'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from schema' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from schema' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from schema' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from schema' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from schema' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from schema' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from schema' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from schema' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from schema' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a stats -d 'Describe the shards, the records sizes and each features values'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l json -d 'Print all the figures as JSON'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l html -d 'Write a page with charts and images' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from stats' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from stats' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from stats' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from stats' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from stats' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from stats' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a view -d 'Look through the records in a browser'
complete -c tfr -n '__fish_seen_subcommand_from view' -l port -d 'Listen on this port' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l no-open -d 'Print the address, and open no browser'
complete -c tfr -n '__fish_seen_subcommand_from view' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from view' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from view' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from view' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from view' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from view' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from view' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from view' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from view' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from view' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from view' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from view' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from view' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from view' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from view' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from view' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from view' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from view' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from view' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from view' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from view' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from view' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from view' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from view' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from view' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from view' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from view' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from view' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from view' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from view' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from view' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from view' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a sql -d 'Sort, join and aggregate records, with the SQL of DuckDB'
complete -c tfr -n '__fish_seen_subcommand_from sql' -s o -l output -d 'Write the result to this file, in the format that its suffix names' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l table -d 'Read INPUT as a table' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l full -d 'Do not shorten long values on a terminal'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l no-pager -d 'Do not use a pager'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l to -d 'Write as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz, tfds, hf, pretty' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf pretty'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l schema-id -d 'The id to put in each message of --to confluent' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from sql' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l encoder -d 'What to write as each TFRecord payload' -r -f -a 'bytes utf-8 json pickle example sequence-example tensor event proto elwc'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l output-schema -d 'The contract, .pbtxt or .avsc that the output must fit' -r -F
complete -c tfr -n '__fish_seen_subcommand_from sql' -l unwrap -d 'Write a feature as a single value, and not a list, if no record has more than one'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l int64-as-string -d 'Write integers in JSON as strings, so that jq does not round large ones'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l dtype -d 'The type of the numbers in .npy or .npz, such as uint16' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l flat -d 'For .npy'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l keep-formulas -d 'Do not escape the CSV cells that a spreadsheet would run as formulas'
complete -c tfr -n '__fish_seen_subcommand_from sql' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from sql' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from sql' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from sql' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from sql' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a repair -d 'Copy every intact record of a damaged file, and report the bytes that are lost'
complete -c tfr -n '__fish_seen_subcommand_from repair' -s o -l output -d 'The file to write, or - for stdout' -r -F
complete -c tfr -n '__fish_seen_subcommand_from repair' -l json -d 'Print the report as JSON'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from repair' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l compression -d 'Compress the file' -r -f -a 'none gzip zlib bzip2 xz zstd'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l level -d 'The level of --compression or --codec' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l codec -d 'The codec inside Avro' -r -f -a 'null deflate snappy zstandard bzip2 xz'
complete -c tfr -n '__fish_seen_subcommand_from repair' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from repair' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from repair' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from repair' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from repair' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from repair' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a index -d 'Write an index of an uncompressed TFRecord file, for DALI and the tfrecord package'
complete -c tfr -n '__fish_seen_subcommand_from index' -s o -l output -d 'Where to write one inputs index' -r -F
complete -c tfr -n '__fish_seen_subcommand_from index' -l check -d 'Verify the index against its file, and write nothing'
complete -c tfr -n '__fish_seen_subcommand_from index' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from index' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from index' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from index' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from index' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from index' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from index' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from index' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from index' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from index' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from index' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from index' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from index' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from index' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from index' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from index' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from index' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from index' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from index' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a diff -d 'Compare two datasets by content, and exit 1 if they differ'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l unordered -d 'Ignore the order of the records'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l key -d 'Pair the records by these fields, in any order' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l overlap -d 'Look for records in both, and exit 1 if any'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l by -d 'With --overlap, compare only this feature' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l json -d 'Print the result as JSON'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l markdown -d 'Also add a short Markdown report to the end of this file, such as GITHUB_STEP_SUMMARY' -r -F
complete -c tfr -n '__fish_seen_subcommand_from diff' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from diff' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from diff' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from diff' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from diff' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from diff' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from diff' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from diff' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from diff' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a drift -d 'Compare each features distribution, and exit 1 if any has drifted'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l json -d 'Print the report as JSON'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l junit -d 'Also write the report as JUnit XML' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l html -d 'Also write an HTML page of histograms' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l markdown -d 'Also add a short Markdown report to the end of this file, such as GITHUB_STEP_SUMMARY' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l schema -d 'The inputs contract' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l environment -d 'Use the rules that a TFDV schema has for this environment' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l no-partitions -d 'Do not add a field for each key=value folder in a files path'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -s d -l decoder -d 'Decode TFRecord payloads as auto, bytes, utf-8, json, pickle, example, sequence-example, tensor, event, proto, elwc, tfds, or by a plugin' -r -f -a 'auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l descriptor -d 'The FileDescriptorSet that defines the payloads protobuf message' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l message -d 'The full name of the protobuf message in --descriptor' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l unsafe-pickle -d 'Let pickles run any code that they name'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l decode -d 'Decode the bytes in a feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l explode -d 'Make one record for each item of this list' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l load -d 'Add a field NEW with the bytes of the file whose path is in COLUMN' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l load-from -d 'The folder that the paths of --load start from' -r -F
complete -c tfr -n '__fish_seen_subcommand_from drift' -l skip-corrupt -d 'Drop damaged records and go on'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l skip -d 'Skip the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l where -d 'Keep the records that match, as in label == 1 and score  0.5' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l unique -d 'Drop each record that equals an earlier one'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l unique-by -d 'Drop each record that equals an earlier one in these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l sample -d 'Keep each record with this probability' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l shuffle -d 'Put the records in a random order'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l limit-per -d 'Keep the first N records for each value of the feature' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -s n -l limit -d 'Keep the first N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l tail -d 'Keep the last N records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l seed -d 'The seed of every random choice' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l memory -d 'The memory for shuffling, sorting and finding equal records' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l set -d 'Add or replace a field, as in n=charstext' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l keep-items -d 'In the lists whose names match PATTERN, keep the items for which EXPR is true' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l fill-null -d 'Replace null and NaN in a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l pack -d 'Replace the fields a, b and c with one list, NAME' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l cast -d 'Make a field int64, int32, float, double, decimalP,S, bool, string, bytes, dateFORMAT or timestampFORMAT' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l fields -d 'Keep only these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l drop -d 'Remove these fields' -r -f -a '(__tfr_features)'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l rename -d 'Rename a field' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l max-drift -d 'The largest distance that passes, from 0 to 1' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from drift' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from drift' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from drift' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from drift' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a compat -d 'Check that a new Avro schema can read what older ones wrote'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l mode -d 'backward' -r -f -a 'backward forward full'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l json -d 'Print the report as JSON'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l junit -d 'Also write the report as JUnit XML' -r -F
complete -c tfr -n '__fish_seen_subcommand_from compat' -l markdown -d 'Also add a short Markdown report to the end of this file, such as GITHUB_STEP_SUMMARY' -r -F
complete -c tfr -n '__fish_seen_subcommand_from compat' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l schema-path -d 'Also look under this folder for the named types that an .avsc uses' -r -F
complete -c tfr -n '__fish_seen_subcommand_from compat' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from compat' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from compat' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from compat' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from compat' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a manifest -d 'List each files size, record count and SHA-256, for tfr validate --manifest'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -s o -l output -d 'The file to write, or - for stdout' -r -F
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l files-from -d 'Also read the paths on the lines of LIST' -r -F
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l allow-missing -d 'Skip an input that does not exist or matches no file'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l allow-empty -d 'Accept a file or a dataset that has no records'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l partial -d 'Accept a dataset that lacks some of its shards'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l split -d 'Read only this split of a TFDS or Hugging Face folder' -r -f -a 'all'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l from -d 'Read as tfrecord, avro, jsonl, json-array, proto-json, avro-json, avro-datum, avro-single, confluent, csv, parquet, arrow, array-record, npy, npz' -r -f -a 'tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l input-compression -d 'Decompress as none, gzip, zlib, bzip2, xz, zstd, hadoop-snappy, hadoop-lz4, tf-snappy' -r -f -a 'none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l delimiter -d 'The character between cells, in the input and the output' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l encoding -d 'The text encoding of CSV, and of JSON input' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l columns -d 'Name the columns of an input that has no header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l no-header -d 'The input has no header'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l header -d 'Take the first row as the header, even if it looks like data'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l skip-lines -d 'Skip N lines above the header' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l skip-footer -d 'Skip the last N lines of each file' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l decimal -d 'The decimal sign in the inputs numbers, such as ,' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l thousands -d 'The sign that groups thousands in the inputs numbers' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l quote -d 'The inputs quote character' -r -f -a 'none'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l escape -d 'The character that escapes a quote inside a quoted cell' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l null -d 'Read a cell that holds this word, such as NA, as null' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -s f -l force -d 'Replace an output that exists'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -s j -l jobs -d 'Threads to use' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l allow -d 'Turn the refusal that has this code into a warning, and go on' -r -f -a 'ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l strict -d 'Fail on any warning'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l max -d 'Raise a limit' -r -f -a 'record= block= depth= expansion= ratio= features= expression= pixels= search='
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l runner -d 'Run as an Apache Beam pipeline on this runner' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l beam-option -d 'Give this option to the Beam pipeline' -r -f
complete -c tfr -n '__fish_seen_subcommand_from manifest' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from manifest' -s h -l help -d 'Show this help'
complete -c tfr -n __fish_use_subcommand -a completion -d 'Print the completion script for bash, zsh or fish'
complete -c tfr -n '__fish_seen_subcommand_from completion' -f -a 'bash zsh fish'
complete -c tfr -n '__fish_seen_subcommand_from completion' -s q -l quiet -d 'Print no notes, warnings or progress'
complete -c tfr -n '__fish_seen_subcommand_from completion' -l no-color -d 'Print without colours'
complete -c tfr -n '__fish_seen_subcommand_from completion' -l debug -d 'Show the traceback of an error'
complete -c tfr -n '__fish_seen_subcommand_from completion' -s h -l help -d 'Show this help'
