"""libpq's connection parameters, for asyncpg, which sends those that it does not know to the server as settings."""

import ssl
from urllib.parse import parse_qsl, quote, urlencode

# These tune the connection and protect nothing, so going without them is safe.
_TUNING = {
    "connect_timeout",
    "fallback_application_name",
    "gssdelegation",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "sslcompression",
    "sslsni",
    "tcp_user_timeout",
}
# Each with the values that ask for no more than asyncpg does anyway.
_PROTECTIONS = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "hostaddr": (),
    "require_auth": (),
    "requirepeer": (),
    "requiressl": ("0",),
    "sslcertmode": ("allow",),
    "sslcrldir": (),
}


def for_asyncpg(url: str) -> str:
    """Raises ValueError if the URL asks for a protection that cannot be given."""
    address, _, query = url.partition("?")
    parameters = {name: value for name, value in parse_qsl(query) if name not in _TUNING}
    if parameters.get("requiressl") == "1":
        del parameters["requiressl"]
        parameters.setdefault("sslmode", "require")
    if parameters.get("channel_binding") == "require":
        del parameters["channel_binding"]
        _verify_server(parameters)
    if parameters.get("sslrootcert") == "system":
        parameters |= {"sslmode": "verify-full", "sslrootcert": _system_roots()}
    for name, harmless in _PROTECTIONS.items():
        if name in parameters and (value := parameters.pop(name)) not in harmless:
            raise ValueError(f"the driver cannot honour {name}={value}; leave it out, and use sslmode=verify-full")
    return f"{address}?{urlencode(parameters, quote_via=quote)}" if parameters else address


def _verify_server(parameters: dict[str, str]) -> None:
    """asyncpg has no channel binding. Checking the server's certificate keeps out the same man in the middle."""
    if parameters.get("sslmode") == "disable":
        raise ValueError("channel_binding=require needs TLS, which sslmode=disable turns off")
    if parameters.get("sslmode") not in ("verify-ca", "verify-full"):
        parameters["sslmode"] = "verify-ca"
        parameters.setdefault("sslrootcert", "system")


def _system_roots() -> str:
    roots = ssl.get_default_verify_paths().cafile
    if roots is None:
        raise ValueError("this system has no root certificates; name the server's in sslrootcert")
    return roots
