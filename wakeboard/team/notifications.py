"""The `notify` section: who is told when a person is needed, when cards are done, and how the night went."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from wakeboard.team.fields import AnyCase, Cron, Name, Section, TimeZone
from wakeboard.team.runners import HttpUrl

Topic = Annotated[Literal["needs-you", "report", "done"], AnyCase]


def _variable_name(name: str) -> str:
    """The name is logged and sent to the server, so a URL that was pasted in its place must not pass."""
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("Give the name of an environment variable, such as SLACK_URL, and put the URL in that.")
    return name


class NotifySpec(Section):
    url_env: Annotated[Name, AfterValidator(_variable_name)]
    name: Name | None = None
    on: Annotated[list[Topic], Field(min_length=1)] = Field(default=["needs-you", "report"])
    report: Cron | None = None
    timezone: TimeZone = "UTC"
    dashboard_url: HttpUrl | None = None

    @model_validator(mode="after")
    def _sends_what_it_names(self) -> Self:
        if self.report and "report" not in self.on:
            raise ValueError('`report` gives a time, but `on` leaves out "report". Add it there, or remove the time.')
        if not self.report and set(self.on) == {"report"}:
            raise ValueError('This would send nothing. Give `report` a time, such as "0 8 * * *".')
        return self

    @property
    def identity(self) -> str:
        """The name under which the server keeps what this receiver has been told."""
        return self.name or self.url_env
