"""Where a production is, and which files are its own."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from automovie_mcp.framework.errors import Refusal

CONFIG = "automovie.toml"
GUIDE = "AUTOMOVIE_PRODUCTION"
ROOT_VARIABLE = "AUTOMOVIE_PROJECT_ROOT"


def storage_failed(error: OSError) -> Refusal:
    message = (
        f"{error.filename or 'The disk'}: {error.strerror or error}. Nothing that was stored is "
        "lost. Free some space or fix the permissions there, then try again."
    )
    return Refusal("storage-failed", message, guide="AUTOMOVIE_OVERALL")


@dataclass(frozen=True)
class Project:
    """A folder that holds `automovie.toml`. `root` is absolute, with no symlink in it."""

    root: Path

    @staticmethod
    def find(start: str | Path | None = None) -> "Project":
        """The production at or above `start`, or the working directory."""
        folder = Path(start or ".").expanduser().resolve()
        for candidate in (folder, *folder.parents):
            if (candidate / CONFIG).is_file():
                return Project(candidate)
        raise Refusal(
            "production-missing",
            f"There is no {CONFIG} in {folder} or above it. Make a production with "
            "`automovie init DIR`, then work inside it (give a server `--workspace DIR`).",
            guide=GUIDE,
        )

    @staticmethod
    def hosted(workspace: str | Path | None = None) -> "Project":
        """A server's production: from `workspace`, else the environment, else where it runs."""
        return Project.find(workspace or os.environ.get(ROOT_VARIABLE))

    @property
    def cache(self) -> Path:
        """Holds only what can be made again."""
        return self.root / ".automovie"

    def command(self, arguments: str) -> str:
        """An `automovie` command for this production, for a shell with any folder and PATH."""
        script = shutil.which("automovie", path=Path(sys.executable).parent)
        module = [sys.executable, "-m", "automovie_mcp.cli.automovie"]
        words = [script] if script else ["automovie"] if shutil.which("automovie") else module
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return f"{join(['cd', str(self.root)])} && {join(words)} {arguments}"

    def files(self, folder: str, suffix: str = "") -> list[str]:
        """The sorted, relative paths in and below a folder, without editors' hidden files."""
        found = []
        top = str(self.root)
        for parent, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            prefix = parent[len(top) :].replace(os.sep, "/").strip("/")
            found += [
                f"{prefix}/{name}".lstrip("/")
                for name in names
                if name.lower().endswith(suffix) and not name.startswith((".", "~"))
            ]
        return sorted(found)
