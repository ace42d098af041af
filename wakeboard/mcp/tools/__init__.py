"""Every tool, in the order of tools/list. A tool translates, and calls the same command as GraphQL does."""

from wakeboard.mcp.tools.gates import board_gate
from wakeboard.mcp.tools.notes import ask_colleague, notes_read, notes_write
from wakeboard.mcp.tools.people import ask_person
from wakeboard.mcp.tools.reading import board_read
from wakeboard.mcp.tools.team import delegate, list_agents
from wakeboard.mcp.tools.writing import board_cancel, board_wait, board_write

TOOLS = [
    board_read,
    board_write,
    board_wait,
    board_cancel,
    board_gate,
    list_agents,
    delegate,
    notes_write,
    notes_read,
    ask_colleague,
    ask_person,
]
BY_NAME = {tool.name.value: tool for tool in TOOLS}
