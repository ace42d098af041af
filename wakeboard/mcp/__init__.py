"""The MCP tools that agents call, at /mcp."""

from wakeboard.mcp.endpoint import SdkLoader, mcp_routes

__all__ = ["SdkLoader", "mcp_routes"]
