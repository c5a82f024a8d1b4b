# Every target first sets up .venv. Only that step needs the network, and it runs once.
PYTHON ?= python$(shell cat .python-version)
STUDY ?= configs/default.toml
OUT ?= out

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
INSTALLED := .venv/installed.stamp

.PHONY: explore test test-full-size test-notebooks test-slow lint bench results check-results notebooks docs lock

explore: $(INSTALLED)
	$(BIN)/dse explore $(STUDY) --out $(OUT)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto

test-full-size: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto -m full_size

test-notebooks: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto -m notebooks

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.stock_flow

# Measures all of results/ again, which takes hours, and then writes the tables that quote it.
results: $(INSTALLED)
	$(BIN)/python -m benchmarks.results
	$(BIN)/python -m benchmarks.search
	$(MAKE) bench docs

# Lists the committed results whose flow is not the current one.
check-results: $(INSTALLED)
	$(BIN)/python -m benchmarks.check_results

notebooks: .venv/notebooks.stamp
	$(BIN)/jupyter lab notebooks

docs: $(INSTALLED)
	$(BIN)/python -m benchmarks.tables

# Pins what .venv holds now.
lock:
	$(BIN)/python -m pip freeze --exclude-editable > requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/notebooks.stamp: $(INSTALLED)
	$(INSTALL) --editable '.[notebooks]'
	touch $@
