"""Codes about how the production is put together."""

from automovie_mcp.production.findings import Code
from automovie_mcp.production.project import GUIDE

CONFIG_INVALID = Code(
    "config-invalid",
    "constraints-and-ranges",
    GUIDE,
    "`automovie.toml` is not TOML, or has an unknown key, a repeated id or a value out of range.",
)
TIME_OFF_CLOCK = Code(
    "time-off-clock",
    "constraints-and-ranges",
    GUIDE,
    "A shot's length, a review time, a trim or a transition falls between two frames.",
)
CUT_INVALID = Code(
    "cut-invalid",
    "downstream-consumability",
    GUIDE,
    "A trim lies outside its shot, or a dissolve or fade does not fit.",
)
CUT_SHOT_UNKNOWN = Code(
    "cut-shot-unknown",
    "identity-and-references",
    GUIDE,
    "The cut names a shot that no module defines.",
)
CUT_SHOT_SHARED = Code(
    "cut-shot-shared",
    "scope-and-ownership",
    GUIDE,
    "A shot is in two sequences. One sequence may use a shot any number of times.",
)
REVIEW_MISSING = Code(
    "shot-review-missing",
    "acceptance-coverage",
    GUIDE,
    "A shot has no review time.",
)
REVIEW_OUTSIDE = Code(
    "shot-review-outside",
    "constraints-and-ranges",
    GUIDE,
    "A review time is before the shot's start or after its end.",
)
MODEL_CONFLICT = Code(
    "model-owner-conflict",
    "scope-and-ownership",
    "AUTOMOVIE_MODELS",
    "Two different models have the same id.",
)
MODEL_REPEATED = Code(
    "model-defined-twice",
    "scope-and-ownership",
    "AUTOMOVIE_MODELS",
    "The same model is written out in two places, which could drift apart.",
    "warning",
)
