# The demo, the tests and the linters. Each target first installs what it needs.

# Builds after installing, in a new make that sees the new packages, and on all cores unless told.
SUBMAKE = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
TEST_ENVIRONMENT = GPUIMG=$(BUILD)/gpuimg PYTHON=$(PYTHON)

# `make test PYTHON=python3` uses that interpreter and its packages as they are.
ifneq ($(origin PYTHON),command line)
PYTHON := .venv/bin/python
PYTHON_READY := .venv/requirements.txt
endif

.venv/requirements.txt: requirements.txt
	@scripts/dependencies.sh --install python
	@echo "Installing the Python packages of $< into .venv"
	@python3 -m venv .venv
	@.venv/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@cp $< $@

# ThreadSanitizer is slow, so it gets only the tests that give threads most to share.
THREADS := $(BUILD)/threads
THREADED_TESTS := engine keep_going resume faults check

.PHONY: demo test test-gpu test-threads test-large test-slurm test-packages manual testdata lint format
demo:
	@scripts/dependencies.sh --install build
	@$(MAKE) $(SUBMAKE) all
	@scripts/demo.sh $(BUILD)/gpuimg out/demo

test-gpu: export GPUIMG_REQUIRE_GPU := 1
test test-gpu: $(PYTHON_READY)
	@scripts/dependencies.sh --install build test
	@$(MAKE) $(SUBMAKE) all test-programs
	@$(TEST_ENVIRONMENT) scripts/run_tests.sh $(TEST_PROGRAMS) -- $(PYTEST_FLAGS)

test-threads: $(PYTHON_READY)
	@scripts/dependencies.sh --install build test
	@$(MAKE) $(SUBMAKE) CUDA=0 BUILD=$(THREADS) SANITIZE=thread CFLAGS='-O2 -g1' $(THREADS)/gpuimg $(THREADS)/gpuimg-rigged
	@GPUIMG=$(THREADS)/gpuimg PYTHON=$(PYTHON) scripts/run_tests.sh -- $(THREADED_TESTS:%=tests/test_%.py)

test-large: $(PYTHON_READY)
	@scripts/dependencies.sh --install build
	@$(MAKE) $(SUBMAKE) all
	@$(TEST_ENVIRONMENT) $(PYTHON) -m pytest -q -m large $(PYTEST_FLAGS)

test-slurm: $(PYTHON_READY)
	@scripts/dependencies.sh --install build slurm
	@$(MAKE) $(SUBMAKE) all $(BUILD)/gpuimg-rigged
	@$(TEST_ENVIRONMENT) $(PYTHON) -m pytest -q -m slurm $(PYTEST_FLAGS)

test-packages: $(PYTHON_READY)
	@scripts/dependencies.sh --install build deb shells
	@$(MAKE) $(SUBMAKE) all dist deb
	@$(TEST_ENVIRONMENT) $(PYTHON) -m pytest -q -m packages $(PYTEST_FLAGS)

manual: $(BUILD)/gpuimg
	python3 scripts/generate_manual.py $< .
	$< run docs/pictures/hot_pixels.ini

testdata: $(PYTHON_READY)
	$(PYTHON) testdata/generate.py

SOURCE_FOLDERS := $(wildcard bench cli core kernels tests)
FORMATTED = $(shell find $(SOURCE_FOLDERS) -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
SHELL_SCRIPTS = .ci/run packaging/gpuimg.bash pipelines/calibrate.sbatch $(shell find scripts $(SOURCE_FOLDERS) -name '*.sh')
TIDY_TARGETS := $(addprefix tidy/,$(shell find $(SOURCE_FOLDERS) -name '*.c'))

lint: $(PYTHON_READY)
	@scripts/dependencies.sh --install build test lint
	@clang-format --dry-run --Werror $(FORMATTED)
	scripts/check_includes.sh
	shellcheck $(SHELL_SCRIPTS)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy .
	@$(MAKE) $(SUBMAKE) --keep-going --output-sync $(TIDY_TARGETS)
	@echo "clang-format and clang-tidy found nothing"

# `make tidy/core/base/text.c` checks one file. Clang's count of the warnings it hid is left out.
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(DIALECT) $(WARNINGS) -fno-caret-diagnostics \
		$(if $(filter %_simd.c,$*),-DGI_SIMD_SUFFIX=base)

format: $(PYTHON_READY)
	@scripts/dependencies.sh --install lint
	@clang-format -i $(FORMATTED)
	$(PYTHON) -m ruff format
