"""Compiled scenes to pixels."""
