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
    "A shot's length, a trim or a transition is not a whole number of frames.",
)
CUT_INVALID = Code(
    "cut-invalid",
    "downstream-consumability",
    GUIDE,
    "A trim lies outside its shot, or a dissolve or fade does not fit.",
)
