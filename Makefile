PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint format install recipes compose-trial test-lora bench

demo: $(VENV)/.installed
	@$(BIN)/clawlive demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install: $(VENV)/.installed

# Too slow for CI. It needs a Docker engine, and micromamba for Node.
recipes: $(VENV)/.installed-dev
	$(BIN)/python -m examples.check

# Brings docker-compose.yml up on the test engine. It needs root, and docker-compose or micromamba.
compose-trial: $(VENV)/.installed
	$(BIN)/python tools/compose_trial.py

# Speed, beside Inspect AI's. For one measure, or JSON: make bench ARGS="start --json"
bench: $(VENV)/.installed-dev $(VENV)-inspect/.installed
	@$(BIN)/python -m benchmarks.speed --inspect $(VENV)-inspect/bin/inspect $(ARGS)

$(VENV)-inspect/.installed: benchmarks/speed/requirements.txt
	@$(PYTHON) -m venv $(VENV)-inspect
	@$(VENV)-inspect/bin/python -m pip install --quiet --disable-pip-version-check --requirement $< >&2
	@touch $@

# Too large for CI: it installs torch and downloads a model. transformers refuses the pinned tokenizers.
TORCH ?= torch==2.13.0
test-lora:
	$(PYTHON) -m venv $(VENV)-lora
	$(VENV)-lora/bin/python -m pip install --quiet $(TORCH) --editable '.[lora]' pytest
	$(VENV)-lora/bin/pytest -m lora tests/detector/test_lora.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "clawlive needs Python 3.11 or newer: run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
