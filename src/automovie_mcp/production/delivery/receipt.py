"""The file beside a rendered film that says what it was made from."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from automovie_mcp.framework.files import write_atomic
from automovie_mcp.production.authored.timeline import Timeline
from automovie_mcp.production.delivery.footage import Footage
from automovie_mcp.production.digests import digest, file_digest
from automovie_mcp.render import VERSION

FORMAT = 1


def receipt_path(video: Path) -> Path:
    return video.with_suffix(".receipt.json")


def describe(timeline: Timeline, footage: Footage) -> dict[str, Any]:
    """The part of a receipt that decides the pixels."""
    config = footage.store.config
    clips = []
    for clip in timeline.clips:
        rendition = footage.renditions.get(clip.shot)
        painted = {"rendition": rendition.fingerprint} if rendition else {}
        clips.append({**asdict(clip), "source": footage.shots[clip.shot].digest, **painted})
    return {"fps": timeline.fps, "width": config.width, "height": config.height, "clips": clips}


def write_receipt(
    video: Path,
    timeline: Timeline,
    footage: Footage,
    frames: list[str],
    reviews: dict[str, str] | None,
) -> None:
    """`reviews` holds each review's fingerprint; a draft has none."""
    receipt = {
        "format": FORMAT,
        "title": footage.store.config.title,
        "draft": reviews is None,
        "video": {"name": video.name, "sha256": file_digest(video)},
        "renderer": VERSION,
        "cut": describe(timeline, footage),
        "reviews": reviews or {},
        "digest": digest("".join(frames).encode()),
        "frames": frames,
    }
    write_atomic(receipt_path(video), json.dumps(receipt, indent=1, ensure_ascii=False) + "\n")
