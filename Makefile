PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint messages

run: .venv/installed
	$(BIN)/nbweb serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=. $(BIN)/mypy
	$(BIN)/lint-imports

# Needs GNU gettext. Run it, translate what is new, and run it again.
messages: .venv/installed
	$(BIN)/nbweb makemessages -l zh_Hans --no-location --no-obsolete --no-wrap -i tests -i benchmarks -i docs
	$(BIN)/nbweb compilemessages -i .venv

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@
