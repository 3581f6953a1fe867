# Shortcuts around CMake.
BUILD ?= build
CMAKE_FLAGS ?=
# The folder that holds corpus/, intervals/ and tools/. Without it, the corpus tests are skipped.
BERTH_SHARED ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= $(shell python3 -m pytest --version >/dev/null 2>&1 && echo python3 || echo $(BUILD)/venv/bin/python)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test fuzz install clean

all:
	@scripts/dependencies.sh build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) -j $(JOBS) --target berth berth_shared

demo: all
	$(BUILD)/berth plan examples/train_step.hlo

test: export BERTH = $(abspath $(BUILD))/berth
test: override export BERTH_SHARED := $(abspath $(BERTH_SHARED))
test:
	@scripts/dependencies.sh test
	@$(PYTHON) -m pytest --version >/dev/null 2>&1 || { python3 -m venv $(BUILD)/venv && \
	  $(BUILD)/venv/bin/pip install -q $$(grep '^pytest==' .ci/requirements.txt); }
	@cmake -S . -B $(BUILD) --log-level=WARNING -DBERTH_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	$(PYTHON) -m pytest -q

# It needs clang-22. FUZZ_FLAGS go to libFuzzer.
fuzz: BUILD = build-fuzz
fuzz: FUZZ_FLAGS ?= -max_total_time=60
fuzz:
	@CC=clang-22 cmake -S . -B $(BUILD) --log-level=WARNING -DBERTH_FUZZ=ON \
	  -DBERTH_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 >/dev/null
	@cmake --build $(BUILD) -j $(JOBS) --target berth fuzz_hlo fuzz_csv fuzz_check
	python3 tests/fuzz/run.py $(BUILD) $(FUZZ_TARGETS:%=--only=%) $(FUZZ_FLAGS)

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

clean:
	rm -rf $(BUILD)
