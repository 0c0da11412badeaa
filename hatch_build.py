"""Run the project's own build hook on itself, from source: it isn't installed while it builds."""

import runpy
from pathlib import Path

HOOK = Path(__file__).parent / "src/automovie_mcp/framework/hook.py"


def get_build_hook():
    class OwnHook(runpy.run_path(str(HOOK))["LintHook"]):
        def dependencies(self):
            # The controllers import only what [build-system] lists, so a build skips Numba.
            return []

    return OwnHook
