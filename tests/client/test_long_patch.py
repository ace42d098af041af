"""However long a patch is, its report fits in a request."""

from tests.support.calls import hire, new_card, take
from wakeboard.client import AsyncClient, accepted


async def test_an_ordinary_patch_is_kept_whole_and_one_of_wide_characters_is_cut(org):
    await hire(org, "ann", "bob")
    async with AsyncClient(org.url, org.token) as client:
        for agent, patch, is_cut in [("ann", f"+{'x' * 79}\n" * 5_000, False), ("bob", "\x01語" * 200_000, True)]:
            card_id = await new_card(org, agent, assignee=agent)
            session, _ = await take(org, agent)
            accepted(await client.changes.open(card_id, session["id"], agent))
            commits = {"base": "0" * 40, "head": "1" * 40}
            accepted(await client.changes.report(card_id, session["id"], **commits, files=[], patch=patch))
            document = "query($id: ID!) { card(id: $id) { change { patch patchCut } } }"
            change = (await org.gql(document, id=card_id))["card"]["change"]
            assert (change["patchCut"], change["patch"] != patch) == (is_cut, is_cut)
            assert patch.startswith(change["patch"])
            assert len(change["patch"]) > 100_000
