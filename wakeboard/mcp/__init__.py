"""The MCP tools that agents call, at /mcp."""
