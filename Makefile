PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint peers quality bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,reproduce]"
	touch $@

demo: install
	$(BIN)/nodesure fit digits --clusters 10 --out demo --force

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: install
	$(BIN)/pip install --quiet --constraint constraints.txt pyagc

# Both need NODESURE_DATA. ARGS picks parts, as in: make quality ARGS="trust labels"
quality: peers
	$(BIN)/python -m benchmarks.quality $(ARGS)

bench: peers
	$(BIN)/python -m benchmarks.speed $(ARGS)
