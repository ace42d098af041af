import re
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wakeboard.errors import UserError
from wakeboard.models.tuning import Tuning

A_YEAR = 365 * 24 * 3600

_HOST = r"(?:\[[^\]]+\]|[^\[\]@/?#:,*])"
_PLACE = rf"{_HOST}*(?::\d{{1,5}})?"
# A user and password, then no host at all before a socket's path, or else hosts with no @ in the path after them.
_AUTHORITY = re.compile(rf"(?:[^@/?#\[\]]*@)?(?:/|{_PLACE}(?:,{_PLACE})*(?:/[^@?#]*)?(?:\?|$))")


def _url_of(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        if url and not url.startswith(schemes):
            raise ValueError(f"It must start with {' or '.join(schemes)}")
        # A driver would take part of such a password for the host or the port, and quote it in its error.
        if url and not _AUTHORITY.match(url.partition("://")[2]):
            raise ValueError("Its host or port cannot be read. Percent-encode any of @ / ? # [ ] in its password")
        return url

    return AfterValidator(check)


def _origin(text: str) -> str:
    """As a browser writes it, since nothing else would ever match."""
    origin = text.lower().rstrip("/")
    if origin != "*" and not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_HOST}+(:\d+)?", origin):
        raise ValueError(f"{text!r} is not an origin such as https://board.example.com, with no path or wildcard")
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


Seconds = Annotated[float, Field(ge=0, le=A_YEAR)]
AnyCase = BeforeValidator(str.lower)
CommaSeparated = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)


class Settings(BaseSettings):
    """The server's settings. Each is read from WAKEBOARD_ plus its name in capitals."""

    model_config = SettingsConfigDict(env_prefix="WAKEBOARD_", env_ignore_empty=True, str_strip_whitespace=True)

    # With neither, `wakeboard serve` runs its own.
    database_url: Annotated[str, _url_of("postgresql://", "postgres://")] = Field(default="", repr=False)
    redis_url: Annotated[str, _url_of("redis://", "rediss://", "unix://")] = Field(default="", repr=False)

    sweep_seconds: Annotated[Seconds, Field(gt=0)] = 5
    digest_seconds: Seconds = 60
    digest_delay_seconds: Seconds = 2
    lease_seconds: Annotated[int, Field(gt=0, le=A_YEAR)] = 60
    backoff_seconds: Annotated[float, Field(gt=0, le=900)] = 10

    requests_per_second: PositiveInt = 30_000
    max_connections: Annotated[int, Field(ge=10, le=500_000)] = 18_000
    allowed_origins: Annotated[list[Annotated[str, AfterValidator(_origin)]], NoDecode, CommaSeparated] = []

    drain_seconds: PositiveInt = 10
    metrics_token: str = Field(default="", repr=False)
    log_format: Annotated[Literal["auto", "json", "text"], AnyCase] = "auto"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    access_log: bool = False

    @property
    def tuning(self) -> Tuning:
        return Tuning(
            lease=timedelta(seconds=self.lease_seconds),
            first_backoff=timedelta(seconds=self.backoff_seconds),
            digest_delay=timedelta(seconds=self.digest_delay_seconds),
            digest_gap=timedelta(seconds=self.digest_seconds),
        )


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Without the values, since a URL may hold a password.
        mistakes = (
            f"WAKEBOARD_{str(mistake['loc'][0]).upper()}: {mistake['msg'].removeprefix('Value error, ')}."
            for mistake in error.errors()
        )
        raise UserError("\n".join(mistakes)) from None
