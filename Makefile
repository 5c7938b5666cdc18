VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet
PINNED := $(shell cat .python-version)
IF_NEW_ENOUGH := -c 'import sys; sys.version_info < (3, 14) or print(sys.executable)' 2>/dev/null

# Inside this folder, pyenv's shims fail if the pinned version is missing. So each name is tried
# from outside it, and then with pyenv pointed at that version.
FIND_PYTHON = cd / && for version in $(PINNED) 3 3.15; do \
	python$$version $(IF_NEW_ENOUGH); PYENV_VERSION=$$version python$$version $(IF_NEW_ENOUGH); done
FOUND = $(shell { $(if $(PYTHON),$(PYTHON) $(IF_NEW_ENOUGH),$(FIND_PYTHON)); } | head -n 1)
NO_PYTHON = seqal needs Python 3.14 or later, $(if $(PYTHON),which $(PYTHON) is not,and none is on \
	the PATH); install one, or name it with: make PYTHON=/path/to/python3.14

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/seqal demo

test: $(VENV)/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# An environment of another Python is made again, since venv would keep its interpreter.
$(VENV)/installed: pyproject.toml constraints.txt .python-version
	@python="$(or $(FOUND),$(error $(NO_PYTHON)))"; \
	[ "$$($(BIN)/python -V 2>&1)" = "$$("$$python" -V)" ] || clear=--clear; \
	echo "Setting up $(VENV) with $$python"; "$$python" -m venv $$clear $(VENV)
	$(INSTALL) -c constraints.txt -e ".[dev]"
	touch $@
