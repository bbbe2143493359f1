"""The dashboard: server-rendered pages over the same use cases as the tools."""

from keepwell.server.dashboard.routing import not_found, routes
from keepwell.server.dashboard.signin import link_path

__all__ = ["link_path", "not_found", "routes"]
