PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --no-compile -c constraints.txt
# On every core, unlike pip. Where PYTHONDONTWRITEBYTECODE is set, each start would compile anew.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 .venv classifier nbweb || true

.PHONY: run test lint messages pins

run: .venv/installed
	$(BIN)/nbweb serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=. $(BIN)/mypy
	$(BIN)/lint-imports

# Needs GNU gettext. Run it, translate what is new, and run it again.
messages: .venv/installed
	$(BIN)/nbweb makemessages -l zh_Hans --no-location --no-obsolete --no-wrap -i tests -i benchmarks -i docs
	$(BIN)/nbweb compilemessages -i .venv

# Needs uv. It keeps the pins that still fit; ARGS=--upgrade moves them all.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make pins" -o constraints.txt requirements*.txt $(ARGS)

.venv/installed: pyproject.toml requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	$(COMPILE)
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt requirements-parquet.txt requirements-s3.txt
	$(INSTALL) -r requirements-dev.txt -r requirements-parquet.txt -r requirements-s3.txt
	touch $@
