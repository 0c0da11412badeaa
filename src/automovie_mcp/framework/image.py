"""A picture in a result."""

from dataclasses import dataclass, field
from typing import Any

IMAGE_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Image:
    """An encoded picture. As a field of a result, it is sent as an image block after the JSON."""

    data: bytes = field(repr=False)
    mime_type: str = "image/png"

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes | bytearray):
            raise TypeError(f"An Image holds a file's bytes, not {type(self.data).__name__}.")
        if not self.mime_type.startswith("image/"):
            raise ValueError(f"An Image's type is like 'image/png', not {self.mime_type!r}.")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return {"type": "is-instance", "cls": Image}
