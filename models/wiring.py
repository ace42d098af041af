"""Puts the concepts together: who handles each follow-up, and a store that knows of them."""

from functools import partial

from wakeboard.models import follow_ups
from wakeboard.models.cards import budget_parking, parking, renaming, runs
from wakeboard.models.gates import cooling, review_sessions, spending
from wakeboard.models.landing import reporting
from wakeboard.models.replies import runs as replies
from wakeboard.models.replies.sending import reopen_landed
from wakeboard.models.schedules import firing
from wakeboard.models.schedules import rules as schedules
from wakeboard.models.sessions import ending
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import Handlers

# Each is called with the unit of work and the follow-up, in this order.
HANDLERS: Handlers = {
    follow_ups.AgentDeleted: [schedules.delete_schedules_of, parking.take_cards_from, ending.cancel_sessions_of],
    follow_ups.AgentRenamed: [renaming.rename_in_sessions, renaming.rename_on_cards, schedules.follow_renamed_agent],
    follow_ups.BudgetChanged: [budget_parking.follow_budget],
    follow_ups.CooldownChanged: [cooling.follow_cooldown],
    follow_ups.SessionStarted: [runs.note_started, replies.brief_run],
    follow_ups.TokensSpent: [spending.charge_card],
    follow_ups.SessionEnded: [
        runs.note_stopping,
        reporting.note_unreported,
        replies.follow_ended_run,
        parking.release_cards,
        review_sessions.note_review_ended,
        firing.requeue_cardless,
    ],
    follow_ups.RunStopped: [runs.forget_stopped, reporting.note_unreported],
    follow_ups.CardLanded: [reopen_landed],
    follow_ups.CardLeftReview: [review_sessions.dismiss_reviewers],
}

open_store = partial(Store.open, HANDLERS)
