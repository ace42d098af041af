from datetime import timedelta

from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import list_notes, read_notes
from wakeboard.models.notes.reads import MOST_READS
from wakeboard.models.records.note import NoteScope


async def test_a_session_keeps_its_latest_reads_without_quick_repeats(world):
    run = await world.run("ann")
    await write_note(world.store, run, text="A finding")
    for _ in range(2):
        await read_notes(world.store, run)
        await list_notes(world.store, run, scope=NoteScope.BOARD)
        await read_notes(world.store, world.admin, session_id=run.id)
    reads = (await world.session(run.id)).note_reads
    assert [(read.scope, read.count, read.newest) for read in reads] == [("TREE", 1, 1), ("BOARD", 0, None)]

    for _ in range(MOST_READS):
        world.now += timedelta(minutes=1)
        await read_notes(world.store, run)
    reads = (await world.session(run.id)).note_reads
    assert (len(reads), reads[-1].at, {read.scope for read in reads}) == (MOST_READS, world.now, {"TREE"})
