PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint models

demo: .venv/ready
	$(BIN)/python -m models.demo

test: .venv/ready
	$(BIN)/python -m pytest -q -n auto --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make models SEEDS=path/to/seeds_dataset.txt` adds UCI's wheat seeds.
models: .venv/ready
	$(BIN)/python -m models.build $(if $(SEEDS),--seeds "$(SEEDS)")

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
