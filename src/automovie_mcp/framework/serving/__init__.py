"""Threads, transports and live hosting round a toolbox."""

from automovie_mcp.framework.serving.entry import asgi_app, sdk_server, serve

__all__ = ["asgi_app", "sdk_server", "serve"]
