"""The one form in which the linter and the compiler print findings."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Diagnostic:
    code: str
    severity: Severity
    message: str
    path: str
    line: int
    guide: str | None = None

    def __str__(self) -> str:
        notes = " (warning)" if self.severity == "warning" else ""
        notes += f" [guide {self.guide}]" if self.guide else ""
        return f"{self.path}:{self.line}: {self.code} {self.message}{notes}"

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


def passed(diagnostics: Sequence[Diagnostic]) -> bool:
    return all(diagnostic.severity != "error" for diagnostic in diagnostics)


def as_json(diagnostics: Sequence[Diagnostic], **extra: object) -> str:
    found = [diagnostic.as_dict() for diagnostic in diagnostics]
    return json.dumps({"ok": passed(diagnostics), "diagnostics": found, **extra}, indent=2)
