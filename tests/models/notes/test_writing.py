import asyncio
import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trees import grow_tree
from tests.support.world import every
from wakeboard.models.errors import BadInput, Forbidden, Unauthenticated
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.draft import Draft
from wakeboard.models.notes.queries import list_notes, read_notes
from wakeboard.models.privacy.policy import policy_of
from wakeboard.models.records.note import ROOM, NoteScope
from wakeboard.models.refusals import AlreadySuperseded, InvalidInput, NotAllowed, NotesFull, Refusal, UnknownNote
from wakeboard.models.wiring import open_store


async def test_the_same_finding_leaves_one_note(world):
    lead, ann, bob = await grow_tree(world)
    first = await write_note(world.store, ann, text="No index on orders.", kind="Finding", tags=["DB", "perf"])
    again = await write_note(world.store, bob, text=" no  INDEX\non orders!! ", kind="finding", tags=["Perf", "db"])
    assert (first.created, again.created, again.note.number, again.note.agent) == (True, False, 1, "ann")
    for differing in ({"kind": "note", "tags": ["db", "perf"]}, {"kind": "finding", "tags": ["db"]}):
        assert (await write_note(world.store, lead, text="No index on orders.", **differing)).created


@pytest.mark.parametrize(("one", "other"), [("Use C#", "Use C"), ("1 2", "12"), ("50%", "50"), ("?", "!")])
def test_texts_that_mean_different_things_differ(one, other):
    assert Draft(one, "note", ()).digest("s") != Draft(other, "note", ()).digest("s")


async def test_the_stored_digest_is_keyed(world):
    lead = await world.run("lead")
    await write_note(world.store, lead, text="secret")
    digest = await world.store.database.pool.fetchval("SELECT digest FROM notes WHERE root_id = $1", lead.id)
    key = (await policy_of(world.store, lead.organization_id)).digest_secret
    draft = Draft("secret", "note", ())
    assert digest == draft.digest(key)
    assert digest not in (draft.digest(""), hashlib.sha256(b"secret").hexdigest())


async def test_a_chain_is_a_line_and_a_replaced_finding_can_come_back(world):
    _, ann, bob = await grow_tree(world)
    await write_note(world.store, ann, text="The cache is cold.")
    await write_note(world.store, ann, text="The cache is warm.", supersedes=1)
    with pytest.raises(AlreadySuperseded) as refused:
        await write_note(world.store, bob, text="The cache is gone.", supersedes=1)
    assert refused.value.by == 2
    with pytest.raises(UnknownNote):
        await write_note(world.store, bob, text="The cache is gone.", supersedes=3)
    back = await write_note(world.store, bob, text="The cache is cold.", supersedes=2)
    assert (back.created, back.note.number, back.note.supersedes) == (True, 3, 2)

    assert (await read_notes(world.store, ann)).text == (
        f"1 of 3 notes:\n#3 bob ({bob.id}), note (supersedes #2): The cache is cold."
    )
    chain = (await read_notes(world.store, ann, chain=True)).notes
    assert [(note.supersedes, note.superseded_by) for note in chain] == [(None, 2), (1, 3), (2, None)]


async def test_board_notes_outlive_the_tree_and_tree_notes_stay_in_it(world):
    first = await world.run("ann")
    await write_note(world.store, first, text="For this tree")
    await write_note(world.store, first, text="For the board", scope=NoteScope.BOARD)
    await world.end(first)
    later = await world.run("bob")
    assert (await read_notes(world.store, later)).total == 0
    for reader in (later, world.admin):
        (note,) = (await read_notes(world.store, reader, scope=NoteScope.BOARD)).notes
        assert (note.number, note.text) == (1, "For the board")
    with pytest.raises(BadInput):
        await read_notes(world.store, later, session_id=first.id)
    await world.hire("apart", board=True)
    with pytest.raises(BadInput):
        await read_notes(world.store, await world.run("apart"), board=later.home_board)


@pytest.mark.parametrize(
    ("fields", "at_fault"),
    [
        ({"text": " \n"}, "text"),
        ({"text": "x" * 4001}, "text"),
        ({"text": "a\0"}, "text"),
        ({"kind": "two words"}, "kind"),
        ({"tags": list("abcdefghi")}, "tags"),
        ({"tags": ["a\nb"]}, "tags"),
        ({"tags": ["\ud800"]}, "tags"),
    ],
)
def test_bad_input_names_its_field(fields, at_fault):
    with pytest.raises(InvalidInput) as refused:
        Draft.checked(**{"text": "x", "kind": None, "tags": []} | fields)
    assert refused.value.field == at_fault


async def test_who_may_not_write(world):
    shadow = await world.run("lead", shadow=True)
    for writer in (shadow, await world.run("ann", parent_id=shadow.id), world.admin):
        with pytest.raises(NotAllowed):
            await write_note(world.store, writer, text="x")
    assert (await read_notes(world.store, shadow)).total == 0
    await world.hire("narrow", tools=["board_read"])
    narrow = await world.run("narrow")
    for attempt in (write_note(world.store, narrow, text="x"), read_notes(world.store, narrow)):
        with pytest.raises(Forbidden):
            await attempt
    ended = await world.run("bob")
    await world.end(ended)
    with pytest.raises(Unauthenticated):
        await write_note(world.store, ended, text="x")


async def race(world, stores, writes):
    """Make the writes at once, from two sessions through two servers, and check what is left."""
    _, *writers = await grow_tree(world)
    results = await asyncio.gather(
        *[
            write_note(stores[n % 2], writers[n // 2 % 2], text=f"Finding {said}", supersedes=supersedes)
            for n, (said, supersedes) in enumerate(writes)
        ],
        return_exceptions=True,
    )
    assert not [result for result in results if isinstance(result, Exception) and not isinstance(result, Refusal)]
    notes = await every(lambda **page: list_notes(world.store, writers[0], **page))
    created = sorted(result.note.number for result in results if not isinstance(result, Refusal) and result.created)
    assert [note.number for note in notes] == created == list(range(1, len(notes) + 1))
    assert len(notes) <= ROOM[NoteScope.TREE]
    links = sorted((note.supersedes, note.number) for note in notes if note.supersedes)
    assert links == [(note.number, note.superseded_by) for note in notes if note.superseded_by]
    current = [note.text for note in notes if not note.superseded_by]
    assert len(current) == len(set(current))
    return results


async def test_concurrent_writers_never_fork_a_chain_or_pass_the_cap(world, world_database_url, redis_url, monkeypatch):
    monkeypatch.setitem(ROOM, NoteScope.TREE, 8)
    loop = asyncio.get_running_loop()
    seen = set()
    async with open_store(world_database_url, redis_url) as other:

        @settings(max_examples=25, deadline=None, derandomize=True, database=None)
        @given(st.lists(st.tuples(st.integers(0, 15), st.none() | st.integers(1, 4)), min_size=10, max_size=40))
        def holds(writes):
            racing = asyncio.run_coroutine_threadsafe(race(world, (world.store, other), writes), loop)
            seen.update(map(type, racing.result()))

        await asyncio.to_thread(holds)
    assert seen >= {AlreadySuperseded, NotesFull}


async def test_a_tree_holds_500(world, world_database_url, redis_url):
    async with open_store(world_database_url, redis_url) as other:
        results = await race(world, (world.store, other), [(n, None) for n in range(520)])
    assert sum(isinstance(result, NotesFull) for result in results) == 20
