"""Checks on what a compiled shot draws: claims, visibility, physics and continuity."""
