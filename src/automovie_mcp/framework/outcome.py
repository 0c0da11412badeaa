"""What a call comes to, knowing nothing of the transport."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from automovie_mcp.framework.errors import Refusal, shorten
from automovie_mcp.framework.image import Image

MESSAGE_CHARACTERS = 8000


@dataclass(slots=True)
class Outcome:
    text: str
    """Compact JSON."""
    value: dict[str, Any]
    """The same JSON as data: the result without its images, or `{"error": ...}`."""
    structured: dict[str, Any] | None = None
    """`value`, if it is to be sent as `structuredContent`."""
    images: Sequence[Image] = ()
    is_error: bool = False

    @classmethod
    def refused(cls, refusal: Refusal) -> "Outcome":
        error = refusal.as_dict() | {"message": shorten(str(refusal.message), MESSAGE_CHARACTERS)}
        text = json.dumps(
            {"error": error}, ensure_ascii=False, separators=(",", ":"), default=_plain
        )
        # A message may quote a file name with a lone surrogate, which no transport can carry.
        text = text.encode(errors="replace").decode()
        return cls(text, json.loads(text), is_error=True)

    def as_mcp(self) -> dict[str, Any]:
        """A `CallToolResult`, as JSON data."""
        content = [{"type": "text", "text": self.text}]
        for image in self.images:
            data = b64encode(image.data).decode()
            content.append({"type": "image", "data": data, "mimeType": image.mime_type})
        result = {"content": content, "isError": self.is_error}
        if self.structured is not None:
            result["structuredContent"] = self.structured
        return result


def _plain(value: object) -> object:
    return to_jsonable_python(value, serialize_unknown=True)
