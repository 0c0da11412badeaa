"""Runs a production's code, inside a worker, and turns what it made into data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from automovie_mcp.engine import codec
from automovie_mcp.engine.build import build
from automovie_mcp.engine.compiled import CompiledModel, Take
from automovie_mcp.engine.errors import EngineError
from automovie_mcp.engine.model import Model
from automovie_mcp.engine.record import Contract, Record
from automovie_mcp.engine.sets import parse_set
from automovie_mcp.engine.shots import Shot
from automovie_mcp.production.codes import source as codes
from automovie_mcp.production.compiler import fingerprint
from automovie_mcp.production.compiler.failures import failure, finding
from automovie_mcp.production.compiler.jobs import Job, Result
from automovie_mcp.production.compiler.limits import limited
from automovie_mcp.production.compiler.loader import Loader
from automovie_mcp.production.entries import Asset
from automovie_mcp.production.inputs import listing_key
from automovie_mcp.production.project import Project


class Building:
    """One job. The process is thrown away afterwards, and all module-level state with it."""

    def __init__(self, job: Job, loader: Loader) -> None:
        self.job, self.loader = job, loader
        self.contract: Contract | None = None
        self.library = _Library(job.owners, loader)
        self.blobs: dict[str, bytes] = {}

    def run(self) -> tuple[Result, list[bytes]]:
        try:
            with limited(self.job.seconds, self.job.memory_mb):
                module = vars(self.loader.load(self.job.source.path))
                if self.job.shot:
                    result = self._shot(module.get(self.job.shot))
                else:
                    result = self._described(_models_in(module.values()))
        except BaseException as error:
            result, self.blobs = failure(error, self.job, self.loader), {}
        if result.failure or any(fault.severity == "warning" for fault in result.faults):
            # The cause may be a file that is missing, and looking for one leaves no trace.
            for folder in ("assets", "sets", "models"):
                self.loader.note(listing_key(folder))
        stamps, lookups = dict(self.loader.stamps), self.library.lookups
        result = replace(result, contract=self.contract, inputs=stamps, lookups=lookups)
        known = self.job.known
        return result, [v for k, v in self.blobs.items() if known is not None and k not in known]

    def _shot(self, shot: object) -> Result:
        job = self.job
        if not isinstance(shot, Shot) or shot.contract.id != job.shot:
            message = (
                f"{job.shot} is no longer the shot once its module has run; make @shot(...) the "
                "top decorator, and use the name for nothing else."
            )
            raise EngineError(message, codes.UNBOUND.name, job.source)
        self.contract = shot.contract
        sets = {path: parse_set(text, path) for path, text in job.sets.items()}
        built = build(
            shot,
            fps=job.fps,
            aspect=job.aspect,
            root=self.loader.root,
            models=self.library,
            sets=sets,
        )
        _require_finite(built.take, built.record)
        for path in built.files:
            self.loader.note(path)
        staged = self._described(built.models.values())
        take = self._keep(codec.pack(built.take, self._link))
        return replace(
            staged,
            record=built.record,
            take=take,
            frames=built.take.frames,
            blobs=tuple(self.blobs),
            faults=(*map(finding, built.record.faults), *staged.faults),
            content=staged.content | fingerprint.contents(built.take, take, built.record),
        )

    def _described(self, found: Iterable[Model]) -> Result:
        assets = []
        for model in found:
            self._link(model.compiled)
            faults, rigged = tuple(map(finding, model.faults)), bool(model.joints)
            assets.append(Asset(model.id, model.compiled.digest, rigged, model.source, {}, faults))
        return Result(
            blobs=tuple(self.blobs),
            assets=tuple(assets),
            faults=tuple(fault for asset in assets for fault in asset.findings),
            content={f"the model {asset.id}": asset.digest for asset in assets},
        )

    def _link(self, item: object) -> str | None:
        if not isinstance(item, CompiledModel):
            return None
        if vars(item).get("digest") not in self.blobs:
            vars(item)["digest"] = self._keep(codec.pack(item))
        return item.digest

    def _keep(self, data: bytes) -> str:
        name = codec.digest(data)
        self.blobs[name] = data
        return name


class _Library(Mapping[str, Model]):
    """The production's models by id. Only the modules that a set needs are imported."""

    def __init__(self, owners: dict[str, str], loader: Loader) -> None:
        self.lookups: dict[str, str | None] = {}
        self._owners, self._loader = owners, loader

    def __getitem__(self, name: str) -> Model:
        path = self.lookups[name] = self._owners.get(name)
        found = _models_in(vars(self._loader.load(path)).values()) if path else []
        for model in found:
            if model.id == name:
                return model
        for module in Project(self._loader.root).files("models", ".py"):
            self._loader.note(module)  # An edit to any of them may supply it.
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._owners)

    def __len__(self) -> int:
        return len(self._owners)


def _models_in(values: Iterable[object], depth: int = 3) -> list[Model]:
    """The models among a module's names, also those in its lists and dicts."""
    found: list[Model] = []
    for value in values:
        if isinstance(value, Model):
            found.append(value)
        elif depth and isinstance(value, list | tuple | dict):
            found += _models_in(value.values() if isinstance(value, dict) else value, depth - 1)
    return list(dict.fromkeys(found))


def _require_finite(take: Take, record: Record) -> None:
    tracks = [(node.id, track) for node in take.nodes for track in (node.root, node.pose)]
    tracks += [("camera", take.camera), ("camera", take.tan_half_fov), ("a lamp", take.lamps)]
    for name, track in {id(track): (name, track) for name, track in tracks}.values():
        if not np.isfinite(track).all():
            frame = np.argwhere(~np.isfinite(track))[0, 0]
            message = (
                f"{name} is at NaN or infinity on frame {frame} ({frame / take.fps:.2f} s); look "
                "for a division by zero, or a scale that runs away."
            )
            source = record.placed.get(name, record.contract.source)
            raise EngineError(message, codes.NOT_FINITE.name, source)
