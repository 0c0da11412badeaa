"""Class to catalog, and from there to lint, call and serve."""
