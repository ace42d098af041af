from datetime import timedelta

import pytest

from wakeboard.clock.output import delete_old_output
from wakeboard.models.output.appending import append_output
from wakeboard.models.output.queries import output_of
from wakeboard.models.output.rules import Append, NewEntry
from wakeboard.models.privacy import policy
from wakeboard.models.records.output import OutputKind


@pytest.mark.parametrize(("output_days", "content_days", "kept"), [(None, None, 30), (90, None, 90), (None, 7, 7)])
async def test_output_is_deleted_once_it_is_older_than_it_is_kept(world, output_days, content_days, kept):
    store, admin = world.store, world.admin
    if output_days:
        await policy.set_output_retention(store, admin, days=output_days)
    if content_days:
        await policy.set_retention(store, admin, days=content_days)
    session = await world.session((await world.run("ann")).session_id)
    await append_output(store, admin, [Append(session.id, 0, [NewEntry(OutputKind.SAID, "Hello")])])
    written = world.now

    for age, left in [(timedelta(days=kept, seconds=-1), 1), (timedelta(days=kept, hours=1), 0)]:
        world.now = written + age
        await delete_old_output(store)
        assert len((await output_of(store, admin, session)).nodes) == left
    assert await policy.output_retention_days(store, admin) == kept
