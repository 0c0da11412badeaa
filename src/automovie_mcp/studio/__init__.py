"""A person and an agent on the same set."""
