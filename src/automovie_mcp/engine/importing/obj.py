"""OBJ with its MTL. The text is first put in the one form that trimesh reads rightly."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from automovie_mcp.engine import colors, outlines
from automovie_mcp.engine.compiled import Material
from automovie_mcp.engine.errors import EngineError
from automovie_mcp.engine.importing.scene import Item, Patch, Reading, material_from, text_of

_MAP_OPTIONS = re.compile(r"(-[a-z]+(\s+(on|off|[-+]?[\d.]+)(?=\s))+\s+)*")


def read(reading: Reading, data: bytes) -> list[Item]:
    from trimesh.exchange.obj import load_obj

    tables: dict[str, list[str]] = {"v": [], "vt": [], "vn": []}
    faces: defaultdict[tuple[str, str, int], list[str]] = defaultdict(list)
    materials: dict[str, Material] = {}
    owner = group = look = ""
    for number, key, rest in _statements(data):
        if key in tables:
            if "," in rest or (key != "vt" and rest.count(" ") < 2):
                cause = f"has {f'{key} {rest}'[:40]!r} on line {number}"
                raise reading.refuse(f"{cause}; it needs three numbers, written like 0.5")
            tables[key].append(rest if key != "vt" or " " in rest else f"{rest} 0")
        elif key == "f":
            try:
                corners = _corners(rest, tables)
            except (ValueError, IndexError):
                cause = (
                    f"has a face, on line {number}, that names no vertex above it: {rest[:40]!r}"
                )
                raise reading.refuse(cause) from None
            reading.count(len(corners))
            name = owner or group or reading.file.stem
            faces[name, look, rest.count("/") and _form(rest)] += corners
        elif key == "o":
            owner = rest
        elif key == "g":
            group = rest
        elif key == "usemtl":
            look = rest
        elif key == "mtllib":
            materials |= _library(reading, rest)
    if not any(faces.values()):
        cause = "only points or lines, and no faces" if tables["v"] else "no vertices in UTF-8 text"
        raise reading.refuse(f"has {cause}; export it again as a mesh")

    keys = [key for key, corners in faces.items() if corners]
    blocks = [f"\n{key} ".join(["", *tables.pop(key)]) for key in list(tables)]
    blocks += ["\nf ".join([f"\no {index}", *faces.pop(key)]) for index, key in enumerate(keys)]
    loaded = load_obj(io.StringIO("".join(blocks)), skip_materials=True, split_objects=True)

    items: dict[str, Item] = {}
    for index, (name, look, _) in enumerate(keys):
        mesh = loaded["geometry"][str(index)]
        patch = Patch(
            mesh["vertices"], mesh["faces"], materials.get(look), mesh.get("vertex_normals")
        )
        if (uvs := getattr(mesh["visual"], "uv", None)) is not None:
            patch.uvs = np.asarray(uvs) * (1, -1) + (0, 1)
        if (painted := mesh.get("vertex_colors")) is not None:
            patch.colors = colors.decode(painted / (255 if painted.max() > 1 else 1))
        if materials and look and look not in materials:
            reading.approximate(f"its material {look!r} is in no MTL file")
        items.setdefault(name, Item(name)).patches.append(patch)
    return list(items.values())


def _statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """Each line's number, keyword and rest."""
    for number, line in enumerate(text_of(data).replace("\\\n", " ").split("\n"), 1):
        if words := line.partition(" #")[0].split():
            yield number, words[0].lower(), " ".join(words[1:])


def _form(face: str) -> int:
    """Which of a texture coordinate and a normal a face's corners have."""
    _, uv, normal, *_ = f"{face.partition(' ')[0]}//".split("/")
    return bool(uv) + 2 * bool(normal)


def _corners(face: str, tables: dict[str, list[str]]) -> list[str]:
    """A face as triangles, counting from the top of the file. It may be concave."""
    corners = face.split()
    if "-" in face:
        sizes = [len(rows) + 1 for rows in tables.values()]
        corners = [
            "/".join(
                str(size + int(index)) if index.startswith("-") else index
                for index, size in zip(corner.split("/"), sizes, strict=False)
            )
            for corner in corners
        ]
    places = [int(corner.partition("/")[0]) for corner in corners]
    if min(places) < 1 or max(places) > len(tables["v"]):
        raise IndexError(face)
    if len(corners) <= 3:
        return [" ".join(corners)] * (len(corners) == 3)
    points = [tables["v"][place - 1].split()[:3] for place in places]
    cut = outlines.split_face([(float(x), float(y), float(z)) for x, y, z in points])
    return [f"{corners[a]} {corners[b]} {corners[c]}" for a, b, c in cut]


def _library(reading: Reading, reference: str) -> dict[str, Material]:
    try:
        data, path = reading.beside(reference.strip('"'))
    except EngineError as error:
        if len(names := re.findall(r".+?\.mtl(?: |$)", reference, re.IGNORECASE)) > 1:
            return {k: m for name in names for k, m in _library(reading, name.strip()).items()}
        reading.approximate(f"its colours are left out ({error.message.removesuffix('.')})")
        return {}
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for _, key, rest in _statements(data):
        if key == "newmtl":
            entry = entries[rest] = {}
        entry[key] = rest
    return {name: _material(reading, e, PurePosixPath(path).parent) for name, e in entries.items()}


def _material(reading: Reading, entry: dict[str, str], folder: PurePosixPath) -> Material:
    def numbers(key: str, default: float) -> list[float]:
        return (
            [float(word) for word in entry.get(key, "").split() if word[0] != "-"] or [default]
        ) * 3

    picture = None
    if given := entry.get("map_kd"):
        picture = reading.picture(_MAP_OPTIONS.sub("", given, count=1).strip('"'), folder)
    lost = [key for key in entry if key != "map_kd" and key.startswith(("map_", "bump", "norm"))]
    lost += ["the texture's options"] * bool(given and given.startswith("-"))
    lost += ["transparency"] * (numbers("d", 1 - numbers("tr", 0)[0])[0] < 0.99)
    if lost:
        reading.approximate(f"material {entry['newmtl']!r} loses {', '.join(lost)}")
    # With a texture, exporters write any Kd at all, even black, and mean the texture.
    color = numbers("kd", 0.6)[:3] if picture is None else [1.0] * 3
    roughness = numbers("pr", 1 - min(numbers("ns", 62)[0] / 1000, 1) ** 0.5)[0]
    return material_from(color, roughness, numbers("ke", 0)[:3], picture, two_sided=True)
