PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-slow lint bench bench-quick

run: $(VENV)/.run
	$(BIN)/synth solve 256x256x64 --dtype bf16

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 2

test-slow: $(VENV)/.oracles
	$(BIN)/pytest -q -n 2 -m slow

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks

bench-quick: $(VENV)/.dev
	$(BIN)/python -m benchmarks --quick

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

$(VENV)/.oracles: $(VENV)/.dev
	$(BIN)/pip install -q -e ".[oracles]"
	touch $@
