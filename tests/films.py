"""A small film with every kind of transition, for the tests of delivery."""

import json
import subprocess

import av
from needs import need
from productions import CONFIG, shot_module, tiny
from reviewing import Reviewer

from automovie_mcp import Client
from automovie_mcp.application import AutoMovieApplication

CUT = """
[[sequence]]
id = "main"
shots = [
    { shot = "still", fade_in = 0.5 },
    { shot = "slide", start = 0.5, end = 5.5, dissolve = 0.5, fade_out = 1 },
]
"""
FRAMES = 24 + 60 - 6


def slide(to=2):
    return shot_module("slide", f"crate.move_to(({to}, 0, 0))", seconds=6, review=[0, 3])


def film(root, settings="", files=None):
    made = {"automovie.toml": CONFIG + settings + CUT, "shots/slide.py": slide()}
    return tiny(root, made | (files or {}))


def review_all(project, **options):
    with AutoMovieApplication(project.root, **options) as application:
        return Reviewer(Client(application).call).finish()


def decoded(path, read=lambda frame: frame.to_ndarray(format="rgb24")):
    with av.open(str(path)) as video:
        return [read(frame) for frame in video.decode(video=0)]


def receipt(project, name="film.draft"):
    return json.loads((project.root / f"renders/{name}.receipt.json").read_text("utf-8"))


def git(*arguments, cwd):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = [need("git"), *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout
