PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
CORE_TESTS := $(addprefix tests/,config reading splitting statistics tables workflow/test_study.py)
BIN := .venv/bin
UV := .uv/bin/uv

.PHONY: setup run test test-snakemake test-versions test-cluster test-install lint lock schema

setup: .venv/.ready

run: setup
	$(BIN)/snakemake --cores all

test: lint
	$(BIN)/pytest --numprocesses auto

# The workflow on the oldest Snakemake that we support, and on the newest if that is not the one in the lock file.
test-snakemake: setup
	$(UV) venv --quiet --clear --python .uv/bin/python .venv-other
	$(UV) pip sync --quiet --compile-bytecode --python .venv-other requirements.lock
	$(UV) pip install --quiet --python .venv-other --no-deps --editable .
	set -e; for snakemake in snakemake==9.20.0 "--upgrade-package snakemake snakemake"; do \
		$(UV) pip install --quiet --compile-bytecode --python .venv-other $$snakemake; \
		version=$$(.venv-other/bin/snakemake --version); echo "Snakemake $$version"; \
		grep -qx "snakemake==$$version" requirements.lock || .venv-other/bin/pytest --numprocesses auto tests/workflow; \
	done

# The core of the tests on the oldest libraries that we allow, and then on the newest with NEWEST_PYTHON.
test-versions: setup
	set -e; for choice in ".uv/bin/python lowest-direct" "$(NEWEST_PYTHON) highest"; do \
		set -- $$choice; \
		$(UV) venv --quiet --clear --python $$1 .venv-other; \
		$(UV) pip install --quiet --python .venv-other --resolution $$2 --editable .; \
		$(UV) pip install --quiet --python .venv-other hypothesis openpyxl pytest pytest-xdist statsmodels; \
		.venv-other/bin/pytest --numprocesses auto $(CORE_TESTS); \
	done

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

# After changing the dependencies in pyproject.toml. Qt serves only Z-Rad's window, and has no wheel for Linux on ARM.
lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		$(addprefix --no-emit-package ,pyqt5 pyqt5-qt5 pyqt5-sip pyqtgraph) \
		pyproject.toml --extra images --group dev --output-file requirements.lock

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
