"""Twenty cards, the real Claude Code and Codex, everything that a night brings, and no person."""

from collections import Counter

import pytest

from tests.support.mock_model import UsageLimit
from tests.support.night import Fate, night_in

FATES = {
    "1": [Fate.SERVER_ERRORS, Fate.PLAIN, Fate.USAGE_LIMIT, Fate.LONG_COMMAND, Fate.LONG_COMMAND],
    "2": [Fate.FORGETFUL, Fate.STALL, Fate.PLAIN, Fate.LONG_COMMAND, Fate.LONG_COMMAND],
}


@pytest.mark.timeout(600)
async def test_a_nights_work_survives_limits_outages_restarts_and_forgetful_models(tmp_path, database_url, redis_url):
    async with night_in(tmp_path, database_url, redis_url) as night:
        for agent in night.agents:
            await night.add_cards(FATES[agent[-1]], agent)
        async with night.interrupting():
            assert night.server.stop() == 0
            # From now on the worker is a process of its own, so that it can die while the server lives.
            night.server.arguments = ()
            night.server.start()
            worker = await night.crew.start_worker()
        async with night.interrupting():
            worker.kill()
            await night.crew.start_worker()
        await night.until_done()

        assert [card.outcome for card in await night.cards()] == ["COMPLETED"] * 20
        for kind in night.models:
            met = {session.stop_reason for session in await night.sessions() if night.agents[session.agent] == kind}
            assert met >= {"rate_limited", "model_error", "stalled", "worker_stopped", "lease_expired", "end_turn"}

        # Every later run resumed: no conversation began twice, and no work was done twice.
        exchanges = night.exchanges()
        beginnings = [card for card in exchanges for each in exchanges[card] if each.tokens and not each.results]
        assert sorted(beginnings) == sorted(night.work_done()) == sorted(night.assignees)

        limited = [card for card in exchanges for each in exchanges[card] if isinstance(each.answer, UsageLimit)]
        assert set(Counter(night.assignees[card] for card in limited).values()) == {1}

        assert await night.charged() == night.billed()
