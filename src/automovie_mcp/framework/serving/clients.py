"""A client's configuration. Clients start servers anywhere, so every path in it is absolute."""

import json
import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from automovie_mcp.framework.serving.targets import Target


@dataclass(frozen=True)
class Launch:
    name: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_bridge(cls, session: Path) -> Self:
        return cls("automovie-live", ["serve", "--connect", str(session.absolute())])

    @classmethod
    def of_built_in(cls, target: str, workspace: Path | None, project: Path | None) -> Self:
        workspace = workspace or Path(os.environ.get("AUTOMOVIE_PROJECT_ROOT") or ".")
        name = "automovie" if target == "evidence" else f"automovie-{target}"
        return cls(name, ["serve", target, *_places(workspace, project)])

    @classmethod
    def of_target(
        cls, target: Target, name: str, workspace: Path | None, project: Path | None
    ) -> Self:
        module = target.module.__name__
        here = Path.cwd()
        is_local = target.file is None and any(here.glob(module.partition(".")[0] + "*"))
        return cls(
            re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-") or "server",
            ["serve", f"{target.file or module}:{target.name}", *_places(workspace, project)],
            {"PYTHONPATH": str(here)} if is_local else {},
        )


def launcher() -> list[str]:
    """The words that start this installation's `automovie-mcp` from anywhere."""
    script = shutil.which("automovie-mcp", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "automovie_mcp.cli.mcp"]


def configuration(launch: Launch, client: str) -> str:
    command, *start = launcher()
    server: dict[str, object] = {"command": command, "args": start + launch.arguments}
    if client == "codex":
        # JSON's strings and arrays of strings are TOML's too.
        lines = [f"[mcp_servers.{launch.name}]"]
        lines += [f"{key} = {_json(value)}" for key, value in server.items()]
        lines += [f"env.{key} = {_json(value)}" for key, value in launch.environment.items()]
        return "\n".join(lines)
    if launch.environment:
        server["env"] = launch.environment
    if client == "vscode":
        return _json({"servers": {launch.name: {"type": "stdio"} | server}}, indent=2)
    return _json({"mcpServers": {launch.name: server}}, indent=2)


def _places(workspace: Path | None, project: Path | None) -> list[str]:
    words = ["--workspace", str(workspace.resolve())] if workspace else []
    if project:
        found = project if project.exists() or not workspace else workspace / project
        words += ["--project", str(found.resolve())]
    return words


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)
