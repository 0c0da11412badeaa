"""STL, binary or text."""

import io

import numpy as np

from automovie_mcp.engine.importing.scene import Item, Patch, Reading, text_of


def read(reading: Reading, data: bytes) -> list[Item]:
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    # A binary file's header may begin with "solid" too, so its length decides.
    count = int.from_bytes(data[80:84], "little")
    size = 84 + 50 * count
    if b"\0" in data[:4096] or len(data) == size:
        if len(data) < size:
            raise reading.refuse(f"is cut off at {len(data):,} of {size:,} bytes; copy it again")
        reading.count(count)
        solids = {"": load_stl_binary(io.BytesIO(data[:size]))} if count else {}
    else:
        reading.count(data.lower().count(b"endfacet"))
        loaded = load_stl_ascii(io.BytesIO(text_of(data).encode()))
        solids = loaded.get("geometry", {"": loaded})
    items = []
    for name, solid in solids.items():
        patch = Patch(np.asarray(solid["vertices"], np.float64), np.asarray(solid["faces"]))
        items.append(Item(name or reading.file.stem, patches=[patch]))
    if not items:
        raise reading.refuse("has no facets; export it again with a solid selected")
    return items
