"""The two command-line programs: `automovie-mcp` and `automovie`."""

import sys

# `python -m` puts the working directory first on the path. That is often a production, whose
# `random.py` would then be run in place of Python's. While the module is sought, argv[0] is "-m".
if (
    sys.argv[:1] == ["-m"]
    and not sys.flags.safe_path
    and f"{__name__}." in sys.orig_argv[-len(sys.argv)]
):
    del sys.path[0]
