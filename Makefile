# Each target sets up what it needs. VENV holds the tools; ENVS holds the oracles.
PYTHON ?= python3
VENV ?= .venv
ENVS ?= .envs
BENCH_DATA ?= $(ENVS)/bench-data
BIN := $(abspath $(VENV))/bin
UV := $(ENVS)/uv/bin/uv
INSTALL := $(UV) pip install --quiet --python
# The latest release, and the first, whose stored files must still open.
COMMIT_OF_release := da0741a
COMMIT_OF_first-release := 7a9ebc0
CORE := $(shell find tfr_cli/native -name '*.cpp' -o -name '*.h')
, := ,

.PHONY: demo test test-core test-s3 test-twins manual browser faults compat lint interop bench fuzz generate completions packaging platforms oldest

$(VENV)/.installed: pyproject.toml setup.py $(CORE) | $(UV)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) $(VENV) --compile-bytecode --reinstall-package tfr-cli --editable '.[dev]'
	touch $@

$(UV):
	$(PYTHON) -m venv $(ENVS)/uv
	$(ENVS)/uv/bin/pip install --quiet --disable-pip-version-check uv

demo: $(VENV)/.installed
	$(BIN)/python tests/demo_data.py demo
	$(BIN)/tfr --version
	$(BIN)/tfr validate demo/*.tfrecord.gz
	$(BIN)/tfr count demo
	$(BIN)/tfr cat demo -n 2 --fields id,user,label,score,tags
	$(BIN)/tfr stats demo

# Side by side, so that the others work while SeaweedFS takes 15 seconds to accept writes.
test: $(VENV)/.installed
	$(MAKE) --no-print-directory -j3 test-core test-s3 test-twins

test-core: $(VENV)/.installed
	$(BIN)/pytest -q -n auto --dist worksteal --ignore tests/storage/test_buckets.py $(PYTEST_ARGS)

test-s3: $(VENV)/.installed
	$(BIN)/pytest -q tests/storage/test_buckets.py $(PYTEST_ARGS)

# Between them, these reach every Python twin of the core.
TWIN_TESTS := api/test_functions.py api/test_records.py avro/test_commands.py avro/test_rows.py \
  avro/test_messages.py codec commands/test_rescue.py commands/test_shuffle_piles.py \
  commands/test_choosing.py::test_unique_is_the_same_however_it_runs \
  commands/test_choosing.py::test_a_short_shuffle_is_the_start_of_the_whole \
  commands/test_choosing.py::test_count_by \
  commands/test_reading.py::test_a_large_record_is_printed_in_pieces commands/test_streams.py \
  commands/test_verdicts.py contracts/test_core.py contracts/test_diff.py stats/test_command.py \
  stats/test_dimensions.py::test_one_unlike_example_makes_it_no_tensor \
  tables/test_changed_values.py tables/test_columns.py test_fuzz_findings.py test_surface.py
test-twins: $(VENV)/.installed
	TFR_PURE=1 $(BIN)/pytest -q $(addprefix tests/,$(TWIN_TESTS)) $(PYTEST_ARGS)

manual: $(VENV)/.installed
	$(BIN)/pytest -q -n auto tests/manual $(PYTEST_ARGS)

browser: $(VENV)/.installed
	$(BIN)/pytest -q -n 2 tests/viewer tests/in_browser $(PYTEST_ARGS)

faults: $(VENV)/.installed
	$(BIN)/pytest -q -n auto tests/faults $(PYTEST_ARGS)

$(ENVS)/release/.installed: $(ENVS)/release/.$(COMMIT_OF_release)
$(ENVS)/first-release/.installed: $(ENVS)/first-release/.$(COMMIT_OF_first-release)
$(ENVS)/release/.installed $(ENVS)/first-release/.installed:
	touch $@

$(ENVS)/release/.$(COMMIT_OF_release) $(ENVS)/first-release/.$(COMMIT_OF_first-release): | $(UV)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	mkdir $(@D)/source
	git archive $(COMMIT_OF_$(notdir $(@D))) | tar -x -C $(@D)/source
	$(INSTALL) $(@D) --compile-bytecode numpy '$(abspath $(@D))/source[parquet,s3,http]'
	touch $@

# Runs the same commands and functions with the released commit and with the working tree.
compat: export TFR_RELEASE_PYTHON = $(abspath $(ENVS))/release/bin/python
compat: export TFR_FIRST_RELEASE_PYTHON = $(abspath $(ENVS))/first-release/bin/python
compat: $(VENV)/.installed $(ENVS)/release/.installed $(ENVS)/first-release/.installed
	$(BIN)/pytest -q tests/compat $(PYTEST_ARGS)

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@clang-format --dry-run --Werror $(CORE)
	npx --yes --prefer-offline @biomejs/biome@2.6.12 ci --error-on-warnings
	$(BIN)/mypy
	$(BIN)/lint-imports

# TensorFlow, Beam and Spark each want their own versions of things, so each lives apart.
$(ENVS)/%/.installed: tests/interop/%/requirements.txt | $(UV)
	$(PYTHON) -m venv --without-pip $(ENVS)/$*
	$(INSTALL) $(ENVS)/$* --requirement $< $(addprefix --override ,$(wildcard $(<D)/overrides.txt))
	touch $@

# pip, unlike uv, takes a CPU build of PyTorch from wherever its own settings point.
$(ENVS)/torch/.installed: tests/interop/torch/requirements.txt | $(UV)
	$(PYTHON) -m venv $(ENVS)/torch
	$(ENVS)/torch/bin/pip install --quiet --disable-pip-version-check --no-compile torch==2.13.0
	$(INSTALL) $(ENVS)/torch --requirement $<
	touch $@

build/wheel/.built: $(VENV)/.installed $(shell find tfr_cli -type f -not -name '*.pyc')
	rm -rf build/wheel build/lib.* build/bdist.*
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel .
	touch $@

# Installs today's wheel, with the extras $(2), into the environment $(1).
define install-wheel
	$(INSTALL) $(1) --reinstall-package tfr-cli "$$(ls build/wheel/*.whl)$(2)"
endef

interop: interop-tf interop-beam interop-spark interop-torch interop-tfdv

# TensorFlow parses what a Spark job wrote.
interop-spark: $(ENVS)/tf/.installed
interop-spark: export TFR_TENSORFLOW_PYTHON = $(abspath $(ENVS))/tf/bin/python

EXTRAS := parquet,images
# TFDV needs an older pyarrow than the parquet extra allows.
interop-tfdv: EXTRAS := tfdv
.PRECIOUS: $(ENVS)/%/.installed
interop-%: $(ENVS)/%/.installed build/wheel/.built
	$(call install-wheel,$(ENVS)/$*,[$(EXTRAS)])
	$(ENVS)/$*/bin/pytest -q tests/interop/$*

bench: export UV_COMPILE_BYTECODE = 1
bench: $(ENVS)/tf/.installed $(ENVS)/tfdv/.installed $(ENVS)/beam/.installed $(ENVS)/first-release/.installed build/wheel/.built
	$(PYTHON) -m venv --without-pip $(ENVS)/tfr
	$(call install-wheel,$(ENVS)/tfr,[parquet$(,)s3$(,)http$(,)sql$(,)numpy$(,)images$(,)view])
	$(call install-wheel,$(ENVS)/beam,)
	$(BIN)/python tests/bench/run.py --tfr-env $(ENVS)/tfr --envs $(ENVS) --data $(BENCH_DATA) $(BENCH_ARGS)

fuzz: $(VENV)/.installed
	$(INSTALL) $(VENV) atheris
	$(BIN)/python tests/fuzz/run.py $(FUZZ_ARGS)

# Installs from a wheel, from an sdist with no compiler, and from a git URL.
packaging: $(VENV)/.installed
	$(BIN)/pytest -q tests/packaging

PLATFORM_TOOLS := $(ENVS)/platforms/tools
$(PLATFORM_TOOLS)/.installed: tests/platforms/requirements.txt | $(UV)
	$(PYTHON) -m venv --without-pip $(PLATFORM_TOOLS)
	$(INSTALL) $(PLATFORM_TOOLS) --requirement $<
	touch $@

# Compiles the core for macOS, ARM Linux and Windows, and runs tfr on the last two.
platforms: $(VENV)/.installed $(PLATFORM_TOOLS)/.installed
	ENVS=$(ENVS) $(BIN)/pytest -q tests/platforms $(PYTEST_ARGS)

# The lowest declared version of each dependency, beside TensorFlow 2.15, which needs Python 3.11.
OLDEST := $(INSTALL) $(ENVS)/oldest
oldest: build/wheel/.built
	$(PYTHON) -m venv --clear --without-pip $(ENVS)/oldest
	$(OLDEST) --resolution lowest-direct -r tests/interop/oldest/requirements.txt \
	  -r pyproject.toml --extra parquet --extra s3 --extra gcs --extra http --extra hdfs --extra view
	$(OLDEST) build/wheel/*.whl
	$(ENVS)/oldest/bin/pytest -q tests/interop/oldest tests/decoders \
	  --ignore tests/decoders/test_pickle.py  # It builds arrays that need NumPy 2.
# Apart, since these patch the command in their own process, which tests/interop turns off.
	$(ENVS)/oldest/bin/pytest -q $(patsubst %,tests/storage/test_%.py,web buckets clouds schemes)
	$(ENVS)/oldest/bin/pytest -q $(patsubst %,tests/tables/test_%.py,arrow arrow_columns parquet round_trips) \
	  tests/commands/test_no_record_is_lost.py tests/viewer/test_server.py tests/expressions/test_patterns.py

# The suite fails when these are out of date.
generate completions: $(VENV)/.installed
	mkdir -p completions
	$(BIN)/python tests/typed_options.py > typed.tmp && mv typed.tmp tfr_cli/options/typed.py
	$(BIN)/tfr completion bash > completions/tfr.bash
	$(BIN)/tfr completion zsh > completions/_tfr
	$(BIN)/tfr completion fish > completions/tfr.fish
	$(BIN)/python tests/command_reference.py > docs/commands.md
	$(BIN)/python -m tests.surface
