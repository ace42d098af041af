from typing import Annotated

from wakeboard.mcp.declare import Arguments, Declaration, about, seated
from wakeboard.mcp.views import card_line
from wakeboard.models.records.caller import Caller, Tool
from wakeboard.models.replies.commands import ask_person
from wakeboard.models.store import Store


class AskPerson(Arguments):
    card_id: str
    question: str
    options: Annotated[list[str] | None, about("Answers to choose from.")] = None


async def _ask(store: Store, caller: Caller, asked: AskPerson) -> object:
    card = await ask_person(store, caller, card_id=asked.card_id, question=asked.question, options=asked.options)
    return {"card": card_line(card), "next": "End your turn now. You will be woken with the answer."}


ASK_PERSON = Declaration(
    name=Tool.ASK_PERSON,
    description="Ask a person what only they can decide for your card. Then end your run: the answer wakes you.",
    arguments=AskPerson,
    run=_ask,
    offered=seated,
)
