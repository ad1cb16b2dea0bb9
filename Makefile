PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: demo test test-runners forge agents stress bench replay field picture lint generate

demo: .venv/installed
	PATH="$(BIN):$$PATH" sh docs/demo.sh

test: .venv/installed
	"$(BIN)/python" -m compileall -q decapod_git
	"$(BIN)/pytest" -q -n auto -m 'not runners and not forge' $(ARGS)

test-runners: .venv/installed
	"$(BIN)/python" -m compileall -q decapod_git
	"$(BIN)/pytest" -q -n auto -m runners $(ARGS)

forge: .venv/installed
	"$(BIN)/python" -m compileall -q decapod_git
	"$(BIN)/pytest" -q -n auto -m forge $(ARGS) tests/forge

agents: .venv/installed
	"$(BIN)/python" -m compileall -q decapod_git
	"$(BIN)/pytest" -v -o python_files='play_*.py' tests/agents $(ARGS)

stress: .venv/installed
	"$(BIN)/pytest" -q -s -o python_files='stress_*.py' tests/stress $(ARGS)

bench: .venv/installed
ifdef AGAINST
	"$(BIN)/python" tests/bench/compare.py "$(AGAINST)"
else ifdef ONLY
	"$(BIN)/python" tests/bench/$(ONLY).py
else
	"$(BIN)/python" tests/bench/run.py
endif

replay: .venv/installed
	PATH="$(BIN):$$PATH" "$(BIN)/python" tests/replay/run.py $(HISTORY) $(ARGS)

field: .venv/installed
	PATH="$(BIN):$$PATH" "$(BIN)/python" tests/field/run.py $(ARGS)

picture: .venv/installed
	PATH="$(BIN):$$PATH" PYTHONPATH=tests "$(BIN)/python" tests/picture/run.py

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

generate: .venv/installed
	"$(BIN)/python" -P tests/support/seal.py
	"$(BIN)/python" -P tests/support/api_source.py
	"$(BIN)/python" -P tests/support/reference.py > docs/reference.md
	"$(BIN)/python" -P tests/support/manpage.py > docs/git-decapod.1

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --editable '.[dev]'
	touch $@
