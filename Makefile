PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/.installed
PYTEST_FLAGS ?= -n 2

export ORT_DISABLE_TELEMETRY := 1
# Dependencies are compiled on first use. Without the cache, every server would compile them again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install models demo test test-lowest test-postgres test-clients lint docs bundle

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) install.py --dev
	touch $@

models: $(INSTALLED)
	$(BIN)/keepwell maintain --home .venv/scratch-home

demo: $(INSTALLED)
	$(BIN)/keepwell demo

test: $(INSTALLED)
	$(BIN)/python -m pytest -q -rs $(PYTEST_FLAGS)

test-lowest:
	$(PYTHON) install.py --lowest --test

test-postgres: $(INSTALLED)
	$(BIN)/python tests/storage/postgres/run.py -q

test-clients: $(INSTALLED)
	$(BIN)/python tests/clients/real/run.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict keepwell
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

bundle: $(INSTALLED)
	$(BIN)/python bundle/build.py
