"""Serving many users over Streamable HTTP. Nothing on the stdio path imports this."""

from keepwell.server.http.app import build_app
from keepwell.server.http.serving import serve_http

__all__ = ["build_app", "serve_http"]
