# Every target makes its own virtual environment in .venv, so each works alone on a fresh machine.
PYTHON ?= python3
BIN := .venv/bin
# With no GPU in sight, install this torch first: its CPU build is a fraction of the size.
CPU_TORCH ?= torch==2.13.0

.PHONY: demo test lint bench floors clean

demo: .venv/.base
	$(BIN)/cfgraph demo

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .ci/docstrings.py

# make bench DATA=folder ONLY="metrics graphml"
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ONLY)

# The tests, with each dependency at the lowest version that pyproject.toml allows.
floors:
	$(PYTHON) -m venv .venv-floors
	$(PYTHON) .ci/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/pip install --quiet --constraint .venv-floors/floors.txt --editable ".[dev]"
	.venv-floors/bin/pytest -n auto --maxprocesses 4 --dist worksteal

clean:
	rm -rf .venv .venv-floors cfgraph-demo cfgraph-results dist

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	nvidia-smi >/dev/null 2>&1 || $(BIN)/pip install --quiet $(CPU_TORCH) \
		|| echo "$(CPU_TORCH) is not available here; pip will choose a torch"
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.base
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
