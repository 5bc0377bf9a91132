# Completion for tfr. Made by `tfr completion bash`.
_tfr() {
  local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]}
  local verb= word flags= words= features=
  if [[ $cur == = ]]; then cur=
  elif [[ $prev == = ]]; then prev=${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do
    if [[ $word != -* ]]; then verb=$word; break; fi
  done
  case "$verb" in
    "")
      flags="--version -q --quiet --no-color --debug -h --help"
      case "$prev" in
        *) words="cat count validate convert split merge schema stats view sql repair index diff drift compat manifest completion " ;;
      esac ;;
    "cat")
      flags="-o --output --with-source --full --no-pager --raw --name --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --watch --idle-timeout --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --rejects --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --to --schema-id --compression --level --codec -f --force --encoder --output-schema --unwrap --int64-as-string --dtype --flat --keep-formulas -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --raw) features=1 ;;
        --name) words=" " ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --watch) words=" " ;;
        --idle-timeout) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --to) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf pretty raw " ;;
        --schema-id) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        --encoder) words="bytes utf-8 json pickle example sequence-example tensor event proto elwc " ;;
        --dtype) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "count")
      flags="--per-file --json --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --watch --idle-timeout --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --by --no-verify -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --watch) words=" " ;;
        --idle-timeout) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --by) features=1 ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "validate")
      flags="--json --junit --markdown --list-bad --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --watch --idle-timeout --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --expect-count --manifest -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --watch) words=" " ;;
        --idle-timeout) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --expect-count) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "convert")
      flags="-o --output --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --rejects --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --to --features --as-split --image --label --schema-id --compression --level --codec -f --force --encoder --output-schema --unwrap --int64-as-string --dtype --flat --keep-formulas -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --to) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf " ;;
        --as-split) words=" " ;;
        --image) features=1 ;;
        --label) features=1 ;;
        --schema-id) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        --encoder) words="bytes utf-8 json pickle example sequence-example tensor event proto elwc " ;;
        --dtype) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "split")
      flags="-o --output --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --rejects --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --shards --records --size --window --partition-by --ratio --by --stratify --template --suffix --set --keep-items --fill-null --pack --cast --fields --drop --rename --to --features --as-split --image --label --schema-id --compression --level --codec -f --force --encoder --output-schema --unwrap --int64-as-string --dtype --flat --keep-formulas -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --shards) words=" " ;;
        --records) words=" " ;;
        --size) words=" " ;;
        --window) words=" " ;;
        --partition-by) features=1 ;;
        --ratio) words=" " ;;
        --by) features=1 ;;
        --stratify) features=1 ;;
        --template) words=" " ;;
        --suffix) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --to) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf " ;;
        --as-split) words=" " ;;
        --image) features=1 ;;
        --label) features=1 ;;
        --schema-id) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        --encoder) words="bytes utf-8 json pickle example sequence-example tensor event proto elwc " ;;
        --dtype) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "merge")
      flags="-o --output --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --interleave --skip-corrupt --skip --rejects --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --to --features --as-split --image --label --schema-id --compression --level --codec -f --force --encoder --output-schema --unwrap --int64-as-string --dtype --flat --keep-formulas -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --to) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf " ;;
        --as-split) words=" " ;;
        --image) features=1 ;;
        --label) features=1 ;;
        --schema-id) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        --encoder) words="bytes utf-8 json pickle example sequence-example tensor event proto elwc " ;;
        --dtype) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "schema")
      flags="--json --as --tight --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --as) words="tf avro canonical fingerprint spark tfdv " ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "stats")
      flags="--json --html --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename -f --force -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "view")
      flags="--port --no-open --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --port) words=" " ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "sql")
      flags="-o --output --table --full --no-pager --files-from --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename --to --schema-id --compression --level --codec -f --force --encoder --output-schema --unwrap --int64-as-string --dtype --flat --keep-formulas -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --table) words=" " ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --to) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz tfds hf pretty " ;;
        --schema-id) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        --encoder) words="bytes utf-8 json pickle example sequence-example tensor event proto elwc " ;;
        --dtype) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        *) words=" " ;;
      esac ;;
    "repair")
      flags="-o --output --json --files-from --allow-missing --allow-empty --partial --split --from --input-compression --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null --compression --level --codec -f --force -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        --compression) words="none gzip zlib bzip2 xz zstd " ;;
        --level) words=" " ;;
        --codec) words="null deflate snappy zstandard bzip2 xz " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "index")
      flags="-o --output --check --files-from --allow-missing --allow-empty --partial --split --from --input-compression --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -f --force -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "diff")
      flags="--unordered --key --overlap --by --json --markdown --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --key) features=1 ;;
        --by) features=1 ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "drift")
      flags="--json --junit --html --markdown --allow-missing --allow-empty --partial --split --from --input-compression --schema --environment --schema-path --no-partitions --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -d --decoder --descriptor --message --unsafe-pickle --decode --explode --load --load-from --skip-corrupt --skip --where --unique --unique-by --sample --shuffle --limit-per -n --limit --tail --seed --memory --set --keep-items --fill-null --pack --cast --fields --drop --rename -f --force --max-drift -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --environment) words=" " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -d|--decoder) words="auto bytes utf-8 json pickle example sequence-example tensor event proto elwc tfds " ;;
        --message) words=" " ;;
        --decode) words=" " ;;
        --explode) features=1 ;;
        --load) words=" " ;;
        --skip) words=" " ;;
        --where) words=" " ;;
        --unique-by) features=1 ;;
        --sample) words=" " ;;
        --limit-per) words=" " ;;
        -n|--limit) words=" " ;;
        --tail) words=" " ;;
        --seed) words=" " ;;
        --memory) words=" " ;;
        --set) words=" " ;;
        --keep-items) words=" " ;;
        --fill-null) words=" " ;;
        --pack) words=" " ;;
        --cast) words=" " ;;
        --fields) features=1 ;;
        --drop) features=1 ;;
        --rename) words=" " ;;
        --max-drift) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "compat")
      flags="--mode --json --junit --markdown --allow-missing --allow-empty --partial --split --from --input-compression --schema-path -j --jobs --allow --strict --max -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --mode) words="backward forward full " ;;
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
      esac ;;
    "manifest")
      flags="-o --output --files-from --allow-missing --allow-empty --partial --split --from --input-compression --delimiter --encoding --columns --no-header --header --skip-lines --skip-footer --decimal --thousands --quote --escape --null -f --force -j --jobs --allow --strict --max --runner --beam-option -q --quiet --no-color --debug -h --help"
      case "$prev" in
        --split) words="all " ;;
        --from) words="tfrecord avro jsonl json-array proto-json avro-json avro-datum avro-single confluent csv parquet arrow array-record npy npz " ;;
        --input-compression) words="none gzip zlib bzip2 xz zstd hadoop-snappy hadoop-lz4 tf-snappy " ;;
        --delimiter) words=" " ;;
        --encoding) words=" " ;;
        --columns) words=" " ;;
        --skip-lines) words=" " ;;
        --skip-footer) words=" " ;;
        --decimal) words=" " ;;
        --thousands) words=" " ;;
        --quote) words="none " ;;
        --escape) words=" " ;;
        --null) words=" " ;;
        -j|--jobs) words=" " ;;
        --allow) words="ambiguous-expression float32-loss float64-loss footer header input-schema json-array legacy-calendar lost-branch misread missing-shard mixed-payloads null-list pandas parallel-list partitions pooled-splits saved-options several-versions skewed-split stale-shard stray-file swallowed-rows table-log text-column time-loss unchecked unfinished-job unknown-fields " ;;
        --max) words="record= block= depth= expansion= ratio= features= expression= pixels= search= " ;;
        --runner) words=" " ;;
        --beam-option) words=" " ;;
      esac ;;
    "completion")
      flags="-q --quiet --no-color --debug -h --help"
      case "$prev" in
        *) words="bash zsh fish " ;;
      esac ;;
  esac
  if [[ $cur == -* ]]; then words=$flags; fi
  if [[ $words ]]; then
    COMPREPLY=($(compgen -W "$words" -- "$cur"))
  elif [[ $features ]]; then
    COMPREPLY=()
    while IFS= read -r word; do
      printf -v word %q "$word"; COMPREPLY+=("${word//\\,/,}")
    done < <(command tfr __features -- "$COMP_LINE" "$cur" 2>/dev/null)
  else
    local IFS=$'\n'
    COMPREPLY=($(compgen -f -- "$cur"))
    compopt -o filenames -o default 2>/dev/null || true
  fi
}
complete -F _tfr tfr
