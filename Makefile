PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv

.PHONY: setup run test test-cluster test-install lint lock schema

setup: .venv/.ready

run: setup
	$(BIN)/snakemake --cores all

test: lint
	$(BIN)/pytest --numprocesses auto

# Needs root and Debian's slurmctld, slurmd, slurm-client and munge.
test-cluster: setup
	$(BIN)/pytest tests/cluster

# Fetches the dependencies with pip.
test-install: setup
	$(BIN)/pytest tests/install

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# After changing the config models.
schema: setup
	$(BIN)/python -m lesionflow.config.schema > config/schema.json

# After changing the dependencies in pyproject.toml.
lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --output-file requirements.lock

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

# Without bytecode every job would start a second later.
.venv/.ready: requirements.lock pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python .uv/bin/python .venv
	$(UV) pip sync --quiet --compile-bytecode --python .venv requirements.lock
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	$(BIN)/python -m compileall -q src
	touch $@
