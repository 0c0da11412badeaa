"""Programs and extras that a bare machine lacks."""

import importlib.util
import os
import shutil

import pytest


def need(program=None, *, module=None):
    """The program's path. Without it the test is skipped, or fails in CI, which has everything."""
    found = shutil.which(program) if program else importlib.util.find_spec(module)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program or module} is missing")
    return found
