"""A team with two weeks of history and a card in every state, made through the models with the time passed in."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

from tests.support.gated import FAIL, GatedWorld
from tests.support.waiting import eventually
from tests.support.world import BLOCKED, DOING, DONE
from wakeboard.models.access.authentication import authenticate
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.notes.commands import write_note
from wakeboard.models.organizations.commands import create_organization, issue_key
from wakeboard.models.questions.commands import answer_question, ask_colleague
from wakeboard.models.records.gate import Risk
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.schedules.commands import create_schedule
from wakeboard.models.sessions.commands import create_session, heartbeat
from wakeboard.models.wiring import open_store

AGENTS = {
    "researcher": ("Finds and checks facts", 12),
    "writer": ("Docs, posts and release notes", 8),
    "backend": ("The API and the database", 25),
    "frontend": ("The web app", 25),
    "analyst": ("Metrics and experiments", 4),
    "translator": ("German, Japanese and Spanish", None),
}
FINISHED = [
    ("researcher", "research", ["Compare the pricing of five rivals", "Sum up last quarter's support tickets"]),
    ("backend", "billing", ["Model usage-based plans", "Retry failed webhooks", "Add idempotency keys to charges"]),
    ("frontend", "web", ["Fix the focus trap in the plan picker", "Show usage on the account page"]),
    ("writer", "docs", ["Outline the migration guide", "Rewrite the billing FAQ", "Document the usage API"]),
    ("analyst", "metrics", ["Define the activation metric", "Estimate revenue under the new plans"]),
    ("backend", "infra", ["Partition the usage table", "Alert on late invoices", "Cache plan look-ups"]),
    ("frontend", "web", ["Add a spend limit setting", "Lazy-load the invoice list", "Design the upgrade flow"]),
    ("researcher", "research", ["List the tax rules for EU customers", "Check which SDKs assume seats"]),
]


def spend(dollars):
    return {"micro_usd": round(dollars * 1e6), "tokens": round(dollars * 90_000)}


class Showcase(GatedWorld):
    """`detailed` is the fullest card, `session_id` its run, and `gated` the id of the gated board."""

    @classmethod
    async def build(cls, database_url, redis_url):
        world = cls()
        present = datetime.now(UTC)
        # Mornings up to the day before yesterday, so that no day's budget is shared with the present at any hour.
        world.now = present.replace(hour=9) - timedelta(days=14)
        async with open_store(database_url, redis_url, now=lambda: world.now) as world.store:
            world.organization_id, world.token = await create_organization(world.store, "Showcase")
            world.admin = await authenticate(world.store, world.token)
            await world._hire_all()
            await world._past()
            world.now = present - timedelta(minutes=25)
            await world._gated_board()
            await world._present()
            world.now = present - timedelta(minutes=5)
            for _ in range(2):  # One digest was queued already, and the next follows it.
                await world._read_digests()
            # Nothing sends these runs' heartbeats.
            await world.store.database.pool.execute(
                "UPDATE sessions SET lease_until = now() + interval '1 day' WHERE status = 'RUNNING'"
            )
        return world

    @property
    def views(self):
        """A link to each view, by name."""
        return {
            "board": "/board",
            "gated": f"/board?board={self.gated}",
            "card": f"/board?card={self.detailed.id}",
            "gated-card": f"/board?board={self.gated}&card={self.critical.id}",
            "needs-you": "/needs-you",
            "report": "/report",
            "graph": "/graph",
            "team": "/team",
            "session": f"/session/{self.session_id}",
            "insight": "/insight",
        }

    async def _hire_all(self):
        for name, (description, cap) in AGENTS.items():
            await self.hire(name, description=description, budget=cap and {"micro_usd": cap * 10**6})
        await self.hire("searcher", description="Runs web searches for others")
        await self.hire("lead", ceo=True, description="Plans the work and reads the digests", roster=list(AGENTS))
        key = await issue_key(self.store, self.organization_id, "browser", ["admin"], person="operator")
        self.token = key.token
        self.admin = await authenticate(self.store, self.token)
        self.ci = self.admin

    async def _claim(self, card, dollars):
        run = await self.wake(card)
        await self.move(card, DOING, by=run)
        await heartbeat(self.store, self.admin, session_id=run.id, usage=spend(dollars))
        return run

    async def _read_digests(self):
        await self.sweep(seconds=61)
        await self.sweep(seconds=5)
        for session in await self.sessions(status=[SessionStatus.QUEUED]):
            if session.cause is SessionCause.DIGEST:
                await self.end(await self.start(session.id), usage=spend(0.04))

    async def _past(self):
        dice = random.Random(4)
        work = [(agent, label, title) for agent, label, titles in FINISHED for title in titles]
        dice.shuffle(work)
        start, waiting = self.now, []
        for day in range(13):
            self.now = start + timedelta(days=day)
            for _ in range(min(len(work), dice.choice([2, 2, 3]))):
                agent, label, title = work.pop()
                waiting.append((await self.create(title, labels=[label]), agent))
            for _ in range(min(len(waiting), [1, 1, 2, 1, 1, 2, 1, 2, 3, 1, 2, 1, 2][day])):
                card, agent = waiting.pop(0)
                await self.assign(card, agent)
                run = await self._claim(card, dice.uniform(0.4, 2.6))
                self.now += timedelta(minutes=dice.uniform(5, 28))
                await self.move(card, DONE, "Finished and checked.", by=run)
                await self.end(run)
                self.last_done = card
            await self._read_digests()

    async def _present(self):
        async def add(title, assignee, label, *blockers, **fields):
            ids = [blocker.id for blocker in blockers]
            return await self.create(title, assignee=assignee, labels=label.split(), blocked_by=ids, **fields)

        stuck = await add("Backfill usage for legacy accounts", "backend", "billing", priority=2)
        run = await self._claim(stuck, 3.12)
        await self.move(stuck, BLOCKED, "The 2025 export is missing. I need read access to the archive.", by=run)
        await self.end(run)
        failed = await add("Forecast churn after the price change", "analyst", "metrics")
        await self.end(await self._claim(failed, 3.4), "max_turns")

        brief = "Finance wants the tiers settled by Friday.\n\nFind how many customers would pay more."
        tiers = await add(
            "Choose the usage tiers", "researcher", "research launch", self.last_done, body=brief, priority=1
        )
        meter = await add("Meter API calls per workspace", "backend", "billing launch", priority=2)
        await add("Move invoices to the new template", "backend", "billing")
        page = await add("Build the pricing page", "frontend", "web launch", tiers, priority=1)
        post = await add("Draft the launch post", "writer", "launch", tiers, meter)
        await add("Email customers about the new plans", "writer", "launch", page, post, stuck)
        for card, dollars in [
            (meter, 4.86),
            (await add("Warn when a workspace nears its limit", "frontend", "web"), 1.37),
            (await add("Write the migration guide", "writer", "docs"), 0.92),
        ]:
            await self._claim(card, dollars)
        await add("Translate the billing FAQ", "translator", "docs")
        await add("Add usage to the CSV export", "frontend", "web")
        await add("Decide how trials convert", None, "launch")
        await self._research(tiers)
        prompt = "Report yesterday's sign-ups and revenue"
        far_from_now = f"0 {(self.now.hour + 12) % 24} * * *"
        await create_schedule(self.store, self.admin, agent="analyst", cron=far_from_now, prompt=prompt)

    async def _research(self, card):
        await update_agent(self.store, self.admin, name="researcher", roster=["searcher", "analyst"])
        run = await self._claim(card, 2.14)
        helpers = []
        for agent, dollars in [("searcher", 0.31), ("analyst", 0.18)]:
            child = await create_session(self.store, run, agent=agent, message="Help me choose the tiers.")
            helpers.append(await self.start(child.id))
            await heartbeat(self.store, self.admin, session_id=child.id, usage=spend(dollars))
        searcher, analyst = helpers
        for author, kind, text, more in [
            (searcher, "finding", "Four of five rivals include 10,000 calls free.", {"tags": ["rivals"]}),
            (run, "decision", "Three tiers, with the first step at 50,000 calls.", {}),
            (analyst, "finding", "A step at 50,000 raises the bill of 31% of customers.", {"tags": ["impact"]}),
            (run, "decision", "Put the first step at 100,000 calls: only 9% pay more.", {"supersedes": 2}),
        ]:
            self.now += timedelta(minutes=2)
            await write_note(self.store, author, kind=kind, text=text, **more)
        asking = asyncio.create_task(ask_colleague(self.store, run, to="analyst", question="Does the 9% count trials?"))
        question_id = await eventually(lambda: self.store.database.pool.fetchval("SELECT id FROM questions"))
        answer = "No, paying workspaces only. With trials it is 6%."
        await answer_question(self.store, self.admin, question_id=question_id, answer=answer, usage=spend(0.02))
        await asking
        await self.end(searcher, result="Found five price lists.")
        await self.end(analyst, result="9% pay more.")
        await comment_on_card(self.store, run, card_id=card.id, body="Leaning to three tiers. Checking the top one.")
        await comment_on_card(self.store, self.admin, card_id=card.id, body="Keep the free tier as it is.")
        self.detailed, self.session_id = card, run.id

    async def _gated_board(self):
        crew = ["builder", "fixer", "security", "quality"]
        for name in crew:
            await self.hire(name)
        owner = await self.hire("platform", board=True, roster=crew, description="Owns the gated board")
        self.gated = (await configure_board(self.store, self.admin, board=owner.id, gates={"reviewers": crew[2:]})).id

        async def planned(title, worker, **plan):
            card = await self.create(title, board=self.gated)
            return await self.plan(card, worker, criteria="Tests pass, and no API changes.", scope=["src/**"], **plan)

        async def submitted(card):
            run = await self._claim(card, 1.2)
            await self.submit(card, run, artifact="The branch, with 4 commits")
            await self.end(run)
            return card

        done = await submitted(await planned("Pin the base images", "fixer"))
        await self.passed_by_both(done)
        await self.check(done)
        self.critical = await submitted(await planned("Rotate the signing keys", "builder", risk=Risk.CRITICAL))
        for run in await self.reviewers(self.critical):
            await self.review(self.critical, run, notes="Old keys stay valid for a day, as required.")
            await self.end(run)
        await self.check(self.critical)
        reworked = await submitted(await planned("Rate-limit the login form", "fixer", risk=Risk.HIGH))
        first, _ = await self.reviewers(reworked)
        await self.review(reworked, first, FAIL, notes="The limit resets on restart.")
        await self.end(first)
        await self._claim(reworked, 0.7)
        await self._claim(await planned("Split the deploy job", "builder"), 0.45)
        await planned("Drop the old queue", "builder")
        for title in ["Move CI to Arm runners", "Trace slow requests"]:
            await self.create(title, board=self.gated, labels=["infra"])
