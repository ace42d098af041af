from typing import Annotated

from wakeboard.mcp.declare import about, seated, tool
from wakeboard.mcp.views import card_line
from wakeboard.models.records.caller import Caller
from wakeboard.models.replies import commands
from wakeboard.models.store import Store


@tool(offered=seated)
async def ask_person(
    store: Store,
    caller: Caller,
    *,
    card_id: str,
    question: str,
    options: Annotated[list[str] | None, about("Answers to choose from.")] = None,
) -> object:
    """Ask a person what only they can decide for your card. Then end your run: the answer wakes you."""
    card = await commands.ask_person(store, caller, card_id=card_id, question=question, options=options)
    return {"card": card_line(card), "next": "End your turn now. You will be woken with the answer."}
