PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/es-cmrm demo

test: .venv/.installed-dev
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed
