"""Numba source of the rasteriser. Only the `build` program imports it."""
