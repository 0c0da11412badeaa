"""The commands of `automovie`: each has `configure(parser)` and `run(args) -> int`."""
