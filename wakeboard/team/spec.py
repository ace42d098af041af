"""The sections of a team file."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from wakeboard.client import Budget
from wakeboard.team.fields import (
    AgentName,
    AnyCase,
    Count,
    Cron,
    Key,
    LongText,
    Name,
    Prompt,
    Seconds,
    Section,
    TeamName,
    Text,
    TimeZone,
    Title,
    fold,
    fold_key,
)
from wakeboard.team.gates import GatesSpec, PlanSpec
from wakeboard.team.github import GitHubSpec
from wakeboard.team.mistakes import Place, Source
from wakeboard.team.notifications import NotifySpec
from wakeboard.team.repositories import RepositorySpec
from wakeboard.team.runners import CliRunner, RunnerSpec, WebhookRunner
from wakeboard.team.webhooks import WebhookSpec

CODING_RETRIES = 3

Tool = Annotated[
    Literal[
        "board_read",
        "board_write",
        "board_wait",
        "board_cancel",
        "board_gate",
        "list_agents",
        "delegate",
        "notes_write",
        "notes_read",
        "ask_colleague",
        "ask_person",
    ],
    BeforeValidator(lambda name: fold_key(name) if isinstance(name, str) else name),
]


class BudgetSpec(Section):
    tokens: Annotated[int, Field(ge=0, lt=2**53, strict=True)] | None = None
    usd: Annotated[float, Field(ge=0, le=1e9, strict=True)] | None = None
    period: Annotated[Literal["day", "week", "month"], AnyCase] = "day"

    @model_validator(mode="after")
    def _caps_something(self) -> Self:
        if self.tokens is None and self.usd is None:
            raise ValueError("A budget needs `usd`, `tokens` or both.")
        return self

    def as_budget(self) -> Budget:
        micro_usd = None if self.usd is None else round(self.usd * 1_000_000)
        periods: dict[str, Literal["DAY", "WEEK", "MONTH"]] = {"day": "DAY", "week": "WEEK", "month": "MONTH"}
        return Budget(self.tokens, micro_usd, periods[self.period])


class ColleaguesSpec(Section):
    ask: Annotated[list[Name], Field(max_length=500)] | None = None
    answer: bool = True
    max_questions: Annotated[int, Field(ge=0, le=100, strict=True)] = 10
    timeout: Annotated[Seconds, Field(ge=1, le=3600)] = 300
    crew: bool = False


class AgentSpec(Section):
    name: AgentName
    was: AgentName | None = None
    description: LongText = ""
    instructions: Text = ""
    ceo: bool = False
    board: bool = False
    roster: list[Name] = Field(default_factory=list, max_length=500)
    budget: BudgetSpec | None = None
    tools: list[Tool] | None = None
    colleagues: ColleaguesSpec = ColleaguesSpec()
    gates: GatesSpec | None = None
    max_cards: Annotated[int, Field(ge=1, le=100_000, strict=True)] | None = None
    runner: RunnerSpec | None = None
    retries: Annotated[int, Field(ge=0, le=100, strict=True)] | None = None

    @property
    def retries_or_default(self) -> int:
        """A coding CLI resumes where it stopped. Other work may not be safe to repeat."""
        if self.retries is not None:
            return self.retries
        return CODING_RETRIES if isinstance(self.runner, CliRunner) else 0


class TaskSpec(Section):
    key: Key
    title: Title
    body: LongText | None = None
    assignee: Name | None = None
    board: Name | None = None
    blocked_by: Annotated[list[Key], Field(max_length=50)] = Field(default_factory=list)
    priority: Annotated[int, Field(gt=-(2**31), lt=2**31, strict=True)] | None = None
    labels: Annotated[list[Name], Field(max_length=20)] | None = None
    plan: PlanSpec | None = None


class ScheduleSpec(Section):
    agent: Name
    cron: Cron
    prompt: Prompt
    timezone: TimeZone = "UTC"
    key: Key | None = None
    paused: bool | None = None

    @property
    def identity(self) -> str:
        """What makes this the same schedule on the next apply, whatever else was edited."""
        return fold(self.key or self.agent)


class WorkerSpec(Section):
    max_concurrent: Count = 200
    keep_logs: Seconds = 30 * 86_400


class Team(Section):
    name: TeamName | None = None
    agents: list[AgentSpec] = Field(default_factory=list)
    tasks: list[TaskSpec] = Field(default_factory=list)
    schedules: list[ScheduleSpec] = Field(default_factory=list)
    repositories: list[RepositorySpec] = Field(default_factory=list)
    gates: GatesSpec | None = None
    webhooks: list[WebhookSpec] = Field(default_factory=list)
    notify: list[NotifySpec] = Field(default_factory=list)
    github: GitHubSpec | None = None
    worker: WorkerSpec = WorkerSpec()

    _source: Source = PrivateAttr(default_factory=Source)

    @property
    def source(self) -> Source:
        """The file this was read from, to place a mistake that shows only later."""
        return self._source

    @property
    def ceo(self) -> AgentSpec | None:
        return next((agent for agent in self.agents if agent.ceo), None)

    @property
    def secret_names(self) -> list[str]:
        """The environment variables that hold the worker's own secrets, which no run may inherit."""
        runners = [agent.runner.secret_env for agent in self.agents if isinstance(agent.runner, WebhookRunner)]
        receivers = [webhook.secret_env for webhook in self.webhooks] + [each.url_env for each in self.notify]
        return runners + receivers + ([self.github.token_env] if self.github else [])

    @property
    def github_board(self) -> str | None:
        """The name of the agent on whose board GitHub's issues, reviews and checks become cards."""
        return (self.github.board if self.github else None) or (self.ceo.name if self.ceo else None)

    @property
    def policies(self) -> dict[str | None, tuple[Place, GatesSpec]]:
        """Each gate policy with its place in the file, by its board's owner as `board_owner` gives that."""
        found: dict[str | None, tuple[Place, GatesSpec]] = {}
        if self.gates:
            found[fold(self.ceo.name) if self.ceo else None] = ("gates",), self.gates
        for index, agent in enumerate(self.agents):
            if agent.gates:
                found.setdefault(fold(agent.name), (("agents", index, "gates"), agent.gates))
        return found

    def webhook_boards(self, webhook: WebhookSpec) -> list[str | None]:
        """The owners of the boards whose events a webhook gets, as `board_owner` gives them."""
        if webhook.board:
            return [fold(webhook.board)]
        owners: list[str | None] = [fold(agent.name) for agent in self.agents if agent.ceo or agent.board]
        return list(dict.fromkeys([*owners, *map(self.board_owner, self.tasks)])) or [None]

    def board_owner(self, task: TaskSpec) -> str | None:
        """The folded name of the agent on whose board a task goes. None is a CEO that the file does not name."""
        owner = task.board or (self.ceo and self.ceo.name)
        return fold(owner) if owner else None
