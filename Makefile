PYTHON ?= python3
BIN := .venv/bin
# The CPU build is a tenth of the size. It is taken wherever pip's sources offer it.
CPU_TORCH := torch==2.13.0+cpu

.PHONY: install demo test lint bench docs examples package

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	command -v nvidia-smi > /dev/null || $(BIN)/pip install --quiet "$(CPU_TORCH)" 2> /dev/null || true
	$(BIN)/pip install --quiet --editable ".[local]"
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev,ray]"
	touch $@

demo: install
	$(BIN)/jostle demo

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

docs: .venv/installed-dev
	$(BIN)/python -m scripts.references

# These two need the real servers: scripts/servers.sh start && . .servers/env
examples: .venv/installed-dev
	$(BIN)/python -m scripts.links
	$(BIN)/python -m scripts.examples

package: .venv/installed-dev
	scripts/package.sh
