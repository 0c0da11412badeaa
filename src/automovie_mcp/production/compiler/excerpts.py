"""What one shot of a module depends on: all its text but the bodies of the other shots."""

import ast
import hashlib
from collections.abc import Collection

_REFLECTION = frozenset(["globals", "locals", "vars", "getattr", "__dict__", "__globals__"])


def excerpts(
    data: bytes, shots: list[ast.FunctionDef], mentions: Collection[str]
) -> dict[str, str]:
    """A digest for each shot; none if there is no saving, or if one shot might run another.

    A body that is left out keeps its lines, since stored findings point at line numbers.
    """
    names = {shot.name for shot in shots}
    plain = all(len(shot.decorator_list) == 1 for shot in shots) and len(names) == len(shots)
    if len(shots) < 2 or not plain or not (names | _REFLECTION).isdisjoint(mentions):
        return {}
    lines, bodies = data.splitlines(), {}
    for shot in shots:
        # The first statement may share its line with the signature, which every shot runs.
        start, end = shot.body[0].lineno, shot.end_lineno or 0
        bodies[shot.name] = b"\n".join(lines[start:end])
        lines[start:end] = [b""] * (end - start)
    shared = hashlib.sha256(b"\n".join(lines).rstrip()).digest()
    return {name: hashlib.sha256(shared + body).hexdigest() for name, body in bodies.items()}
