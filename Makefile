PYTHON ?= python3
# `make test EXTRAS=dev,repaint` also tests the diffusers adapter, which needs PyTorch.
EXTRAS ?= dev
TEST := .venv/test/bin
DEMO := .venv/demo/bin

.PHONY: demo test check bench

demo: .venv/demo/ready
	$(DEMO)/automovie demo

test: check
	$(TEST)/pytest -n 2 --dist loadfile

check: .venv/test/ready-$(EXTRAS)
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/lint-imports
	$(TEST)/automovie-mcp lint evidence studio

.venv/demo/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/demo
	$(DEMO)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/test/ready-$(EXTRAS): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/test
	$(TEST)/python -m pip install --quiet -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@
