"""Numba source of the rasteriser. Only `render.native` imports it, and only on a cache miss."""
