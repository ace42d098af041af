"""Prometheus metrics. They span all organizations, so they have a token of their own rather than a key."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Iterator, Sized
from contextlib import asynccontextmanager, suppress
from typing import Self

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from wakeboard.models.backlog import Backlog, read_backlog
from wakeboard.models.errors import Unavailable
from wakeboard.models.records.session import Session
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_WAIT_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_BACKLOG_SECONDS = 5


class Metrics:
    def __init__(self, store: Store, subscriptions: Sized, connections: Sized, token: str) -> None:
        self._store = store
        self._open_subscriptions, self._open_connections = subscriptions, connections
        self._authorization = f"Bearer {token}".encode()
        self._registry = own = CollectorRegistry()
        self._wake_latency = Histogram(
            "wakeboard_wake_latency_seconds",
            "From a session being queued to a gateway starting it.",
            ["cause"],
            buckets=_WAIT_BUCKETS,
            registry=own,
        )
        self._events = Counter("wakeboard_events", "Events written to boards.", registry=own)
        self._refusals = Counter("wakeboard_refusals", "Writes that a rule refused.", ["code"], registry=own)
        self._subscribers = Gauge(
            "wakeboard_subscribers", "Open subscriptions.", registry=own, multiprocess_mode="livesum"
        )
        self._connections = Gauge(
            "wakeboard_connections", "Open connections of clients.", registry=own, multiprocess_mode="livesum"
        )
        self._redis_up = Gauge(
            "wakeboard_redis_up", "1 while Redis is connected.", registry=own, multiprocess_mode="livemin"
        )
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            # Under `serve --workers`, whichever process is asked answers for all of them.
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=own)

    @classmethod
    @asynccontextmanager
    async def running(cls, store: Store, subscriptions: Sized, connections: Sized, token: str) -> AsyncIterator[Self]:
        metrics = cls(store, subscriptions, connections, token)
        store.after_commit.append(metrics._note_commit)
        store.after_refusal.append(lambda refusal: metrics._refusals.labels(refusal.code).inc())
        sampler = asyncio.create_task(metrics._keep_sampling())
        try:
            yield metrics
        finally:
            sampler.cancel()

    async def respond(self, request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), self._authorization):
            return PlainTextResponse(
                "Send WAKEBOARD_METRICS_TOKEN as a bearer token.", 401, {"WWW-Authenticate": "Bearer"}
            )
        self._sample()
        backlog = None
        with suppress(Unavailable, TimeoutError):
            backlog = await asyncio.wait_for(read_backlog(self._store), _BACKLOG_SECONDS)
        text = generate_latest(self._registry) + generate_latest(_DatabaseGauges(backlog))
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def _note_commit(self, uow: UnitOfWork) -> None:
        self._events.inc(len(uow.events()))
        for record in uow.changed():
            if isinstance(record, Session) and record.started_at == uow.now:
                self._wake_latency.labels(record.cause.lower()).observe((uow.now - record.created_at).total_seconds())

    def _sample(self) -> None:
        self._subscribers.set(len(self._open_subscriptions))
        self._connections.set(len(self._open_connections))
        self._redis_up.set(self._store.bus.connected)

    async def _keep_sampling(self) -> None:
        while True:
            self._sample()
            await asyncio.sleep(1)


class _DatabaseGauges(Collector):
    """Read from PostgreSQL at each scrape, so that they stay true when a clock or a gateway has stalled."""

    def __init__(self, backlog: Backlog | None) -> None:
        self._backlog = backlog

    def collect(self) -> Iterator[GaugeMetricFamily]:
        backlog = self._backlog
        yield GaugeMetricFamily("wakeboard_database_up", "1 if PostgreSQL answered this scrape.", backlog is not None)
        if backlog:
            for name, meaning, value in (
                ("queue_depth", "Sessions that wait for a gateway.", backlog.queued),
                ("queue_age_seconds", "How long the oldest of them has waited.", backlog.queued_seconds),
                ("running_sessions", "Sessions that a gateway is running.", backlog.running),
                (
                    "sweep_lag_seconds",
                    "How long the most overdue board has waited for the clock.",
                    backlog.sweep_seconds,
                ),
            ):
                yield GaugeMetricFamily(f"wakeboard_{name}", meaning, value)
