"""Starting quickly."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


@contextmanager
def collector_paused() -> Iterator[None]:
    """For imports, which make many objects that all stay: collecting among them is wasted time.

    They are then frozen, so that later collections, during calls, pass them over too.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_sdk_for_stdio() -> None:
    """Import `mcp` without the work that a stdio server has no use for.

    Of its 550 models a server meets a few dozen, so pydantic's `defer_build` is made the default
    while they are defined. And uvicorn, which sse-starlette loads only if it can, is marked as
    absent. Both settings are global and are put back, so this needs to be the only thread.
    """
    if "mcp" in sys.modules or "uvicorn" in sys.modules or threading.active_count() > 1:
        return
    # RootModel is defined on first use. That must not be below, or users' own would inherit this.
    from pydantic import BaseModel, RootModel  # noqa: F401

    modules: dict[str, Any] = sys.modules
    defaults = BaseModel.model_config
    BaseModel.model_config = defaults | {"defer_build": True}
    modules["uvicorn"] = None
    try:
        import_module("mcp")
    except ImportError:
        pass  # A release that needs uvicorn gets it from the ordinary import that follows.
    finally:
        BaseModel.model_config = defaults
        del modules["uvicorn"]
