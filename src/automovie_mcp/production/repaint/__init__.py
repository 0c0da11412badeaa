"""Renditions: reviewed shots, repainted by an adapter that the host configured."""
