PYTHON ?= python3
# `make test EXTRAS=dev,repaint` also tests the diffusers adapter, which needs PyTorch.
EXTRAS ?= dev
TEST := .venv/test/bin

.PHONY: demo test check bench

demo: .venv/demo/ready
	.venv/demo/bin/automovie demo

test: check
	$(TEST)/pytest -n 2 --dist loadfile

check: .venv/test/ready-$(EXTRAS)
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/lint-imports
	$(TEST)/automovie-mcp lint evidence studio

bench: .venv/bench/ready
	.venv/bench/bin/python benchmarks/run.py

define environment
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -c constraints.txt -e "$(1)"
	touch $@
endef

.venv/demo/ready: pyproject.toml constraints.txt
	$(call environment,.)

.venv/test/ready-$(EXTRAS): pyproject.toml constraints.txt
	$(call environment,.[$(EXTRAS)])

.venv/bench/ready: pyproject.toml constraints.txt
	$(call environment,.[bench])
