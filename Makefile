# Every target makes its own virtual environment in .venv, so each works alone on a fresh machine.
PYTHON ?= python3
BIN := .venv/bin
# With no GPU in sight, install this torch first: its CPU build is a fraction of the size.
CPU_TORCH ?= torch==2.13.0
# The kernel of OpenBLAS for test-kernel: by default, a plain one that any such processor can run.
KERNEL ?= $(if $(filter x86_64 amd64,$(shell uname -m)),Nehalem,ARMV8)
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-kernel lint docs pictures bench floors clean

demo: .venv/.base
	$(BIN)/cfgraph demo

test: .venv/.dev
	$(PYTEST)

# The tests, rounded as on another processor: make test-kernel KERNEL=Haswell MARK=search
# Where NumPy does not use OpenBLAS, as on recent Macs, the kernel has no effect.
test-kernel: .venv/.dev
	OPENBLAS_CORETYPE=$(KERNEL) $(PYTEST) $(if $(MARK),-m "$(MARK)")

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .ci/docstrings.py

# The manual, as a site: open docs/_build/html/index.html. Any warning is an error.
docs: .venv/.docs
	$(BIN)/sphinx-build -M html . docs/_build --conf-dir docs --fail-on-warning --fresh-env --quiet

# The pictures in the guides, drawn again by their examples.
pictures: .venv/.base
	$(BIN)/python docs/_sphinx/pictures.py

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
	rm -rf .venv .venv-floors cfgraph-demo cfgraph-results dist docs/_build docs/generated

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	nvidia-smi >/dev/null 2>&1 || $(BIN)/pip install --quiet $(CPU_TORCH) \
		|| echo "$(CPU_TORCH) is not available here; pip will choose a torch"
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.docs .venv/.bench: .venv/.%: .venv/.base
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
