"""Every tool, in the order of tools/list. A tool translates, and calls the same command as GraphQL does."""

from typing import Any

from wakeboard.mcp.declare import Declaration
from wakeboard.mcp.tools.gates import BOARD_GATE
from wakeboard.mcp.tools.notes import ASK_COLLEAGUE, NOTES_READ, NOTES_WRITE
from wakeboard.mcp.tools.people import ASK_PERSON
from wakeboard.mcp.tools.reading import BOARD_READ
from wakeboard.mcp.tools.team import DELEGATE, LIST_AGENTS
from wakeboard.mcp.tools.writing import BOARD_CANCEL, BOARD_WAIT, BOARD_WRITE

TOOLS: list[Declaration[Any]] = [
    BOARD_READ,
    BOARD_WRITE,
    BOARD_WAIT,
    BOARD_CANCEL,
    BOARD_GATE,
    LIST_AGENTS,
    DELEGATE,
    NOTES_WRITE,
    NOTES_READ,
    ASK_COLLEAGUE,
    ASK_PERSON,
]
BY_NAME = {tool.name.value: tool for tool in TOOLS}
