PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test test-agents lint bench screenshots

demo: $(VENV)/.installed
	$(VENV)/bin/gatedeck demo --autopilot

test: $(VENV)/.installed
	$(VENV)/bin/python -m pytest -q -n auto

# With whichever of the real agents' programs are on the PATH, and a scripted model on loopback.
test-agents: $(VENV)/.installed
	GATEDECK_TEST_AGENTS=1 $(VENV)/bin/python -m pytest -q -rs tests/real_agents

lint: $(VENV)/.installed
	$(VENV)/bin/python -m pip install -q -e '.[lint]'
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/lint-imports --no-cache
	PYTHON=$(VENV)/bin/python .ci/typecheck

# In an environment of its own, installed as a user would have it.
bench:
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/python -m pip install -q . prek pre-commit
	$(VENV)-bench/bin/python -m pip install -q --no-deps --force-reinstall .
	$(VENV)-bench/bin/python benchmarks/run.py $(ONLY)

screenshots: $(VENV)/.installed
	$(VENV)/bin/python screenshots/generate.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install -q -e '.[test]'
	touch $@
