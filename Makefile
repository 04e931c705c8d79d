PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
LOWEST := .venv-lowest
PARALLEL := --numprocesses 2 --dist loadfile

.PHONY: install demo test test-lowest lint peers quality bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,reproduce]"
	touch $@

demo: install
	$(BIN)/nodesure fit digits --out demo --force

test: install
	$(BIN)/pytest $(PARALLEL)

# The tests on the lowest versions that pyproject.toml allows. ARGS goes to pytest.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest $(PARALLEL) $(ARGS)

$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable ".[test,reproduce]"
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: install
	$(BIN)/pip install --quiet --constraint constraints.txt pyagc scikit-network

# Both need NODESURE_DATA. ARGS picks parts, as in: make quality ARGS="tree sure"
quality: peers
	$(BIN)/python -m benchmarks.quality $(ARGS)

bench: peers
	$(BIN)/python -m benchmarks.speed $(ARGS)
