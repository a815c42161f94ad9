PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
SCORES ?= $(wildcard ../shared/scores/citeulike-knn)
FEATURES ?= $(wildcard ../shared/data/citeulike)
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install test test-all test-compat lint format demo reproduce bench doc clean

install: $(INSTALLED)

# Most of what is installed is never imported, so it is compiled on first use.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r constraints.txt
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[test,lint]"
	touch $@

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal --quick

test-all: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

test-compat: test-oldest test-newest

# Needs micromamba.
test-%: build/env-%/.installed
	OMP_NUM_THREADS=1 build/env-$*/bin/python -m pytest -q -n 2

.PRECIOUS: build/env-%/.installed
build/env-%/.installed: pyproject.toml tests/compat/%.txt tests/compat/%.yml
	rm -rf $(@D)
	micromamba create --quiet --yes -p "$(CURDIR)/$(@D)" -f tests/compat/$*.yml
	$(@D)/bin/python -m pip install --quiet -c tests/compat/$*.txt -e ".[test]"
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

demo: install
	$(BIN)/python -m benchmarks.demo $(DATA)

reproduce: install
	$(BIN)/python -m benchmarks.paper $(DATA) $(ARGS)

bench: install build/peers/.installed
	PYTHONPATH=build/peers $(BIN)/python -m benchmarks.speed \
		$(SCORES:%=--scores %) $(FEATURES:%=--features %) $(ARGS)

build/peers/.installed: benchmarks/speed/peers.txt | install
	rm -rf $(@D)
	$(BIN)/pip install --quiet --no-deps --target $(@D) -r $<
	touch $@

doc: install
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[doc]"
	$(BIN)/sphinx-build -W --keep-going -b html doc doc/_build/html

clean:
	rm -rf build doc/_build doc/auto_examples doc/generated
