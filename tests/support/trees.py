"""A running tree in a `World`: `lead` with its children `ann` and `bob`."""

import asyncio
from contextlib import aclosing
from typing import NamedTuple

from wakeboard.models.questions.commands import ask_colleague
from wakeboard.models.questions.queries import follow_questions
from wakeboard.models.records.caller import Caller


class Tree(NamedTuple):
    lead: Caller
    ann: Caller
    bob: Caller


async def grow_tree(world, **root):
    lead = await world.run("lead", **root)
    return Tree(lead, await world.run("ann", parent_id=lead.id), await world.run("bob", parent_id=lead.id))


async def start_asking(world, asker, to, text="Why?"):
    """The asker's wait, as a task, and the question as a gateway hears it."""
    waiting = asyncio.create_task(ask_colleague(world.store, asker, to=to, question=text))
    async with asyncio.timeout(30), aclosing(follow_questions(world.store, world.admin, None)) as questions:
        while True:
            question = await anext(questions)
            if (question.from_session_id, question.text) == (asker.id, text):
                return waiting, question
