# Everything is built and installed under build/. See docs/developing.md.

PYTHON ?= python3
BUILD := $(CURDIR)/build
VENV := $(BUILD)/venv
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
CXX_FILES = $(shell find include src tests examples bench -name '*.cc' -o -name '*.h')
# What the tests of other systems need, each a part of tools/provision.py.
PEERS := $(patsubst %,$(BUILD)/%/done,spark sharing_client java_servers servers trino presto languages)

export PATH := $(BUILD)/install/bin:$(VENV)/bin:$(PATH)
export PYTHONPATH := $(BUILD)/install/python
# No cloud client of a test or benchmark may ask the machine for credentials.
export AWS_EC2_METADATA_DISABLED := true
# The builds that recipes start choose their own number of jobs.
unexport MAKEFLAGS

.PHONY: build environment downloads demo test integration stores packaging bench lint format clean

build: $(VENV)/done
	cmake -S . -B $(BUILD)/dev -G Ninja -DDELTAIC_DEPS_DIR=$(BUILD)/deps -DDELTAIC_PYTHON=ON \
	  -DDELTAIC_TESTS=ON -DPython_EXECUTABLE=$(VENV)/bin/python $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build $(BUILD)/dev
	cmake --install $(BUILD)/dev --prefix $(BUILD)/install > /dev/null

environment: $(VENV)/done

downloads: $(BUILD)/lint/done $(PEERS)

demo: build
	examples/demo.sh

test: build
	$(BUILD)/dev/deltaic_tests
	python -m pytest tests/python $(PYTEST_FLAGS)

integration: build $(PEERS)
	python -m pytest tests/integration $(PYTEST_FLAGS)

# In a network of its own, with only loopback, since one server listens on every interface.
stores: build $(BUILD)/servers/done $(BUILD)/java_servers/done
	unshare --map-root-user --net python -m pytest tests/stores $(PYTEST_FLAGS)

packaging: build
	python -m pytest tests/packaging $(PYTEST_FLAGS)

bench: build
	python -m bench $(BENCH_FLAGS)

bench-remote bench-connectors: $(BUILD)/servers/done $(BUILD)/java_servers/done
bench-spark bench-wide: $(BUILD)/spark/done
bench-remote bench-connectors bench-spark bench-wide bench-tpch bench-sharing bench-scale: build
	cmake --build $(BUILD)/dev --target deltaic_features
	PYTHONPATH=$(PYTHONPATH):tests python -m $(subst -,.,$@) $(BENCH_FLAGS)

lint: build $(BUILD)/lint/done
	@$(BUILD)/lint/bin/clang-format --dry-run --Werror $(CXX_FILES)
	ruff check && ruff format --check
	mypy
	python tools/layers.py
	python tools/tidy.py $(BUILD)/lint/bin/clang-tidy $(BUILD)/dev

format: $(BUILD)/lint/done
	@$(BUILD)/lint/bin/clang-format -i $(CXX_FILES)
	ruff check --fix-only --quiet && ruff format --quiet

clean:
	rm -rf $(BUILD)

$(VENV)/done: tools/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(BUILD)/lint/done: | $(VENV)/done
	python tools/provision.py lint_tools $(BUILD)/lint
	touch $@

$(PEERS): | $(VENV)/done
	python tools/provision.py $(notdir $(@D)) $(@D)
	touch $@
