"""Sending one message through Apprise. A receiver's URL is its password, so nothing here lets one out."""

import logging
import os
import re

from wakeboard.team import Team
from wakeboard.team.mistakes import Mistake
from wakeboard.team.notifications import NotifySpec
from wakeboard.worker.notifications.messages import Message

# Their lines can hold a URL, or a part of one.
_SILENCED_LOGGERS = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")
_HTTP_STATUS = re.compile(r"\berror=([1-5][0-9]{2})\b")
# As much as anyone reads in a notification, and less than most services allow.
_MOST_BYTES = 3_500


class Receiver:
    def __init__(self, spec: NotifySpec, url: str) -> None:
        """Raises `ValueError` if Apprise cannot use the URL."""
        import apprise  # It is large, and most workers never need it.

        for name in _SILENCED_LOGGERS:
            logging.getLogger(name).propagate = False
            logging.getLogger(name).handlers = [logging.NullHandler()]
        self.spec = spec
        asset = apprise.AppriseAsset(app_id="Wakeboard", app_desc="Wakeboard", image_url_mask="", image_url_logo="")
        service = apprise.Apprise.instantiate(url, asset=asset)
        self._apprise = apprise.Apprise(asset=asset)
        if service is None or not self._apprise.add(service):
            raise ValueError
        self._room = min(service.body_maxlen, _MOST_BYTES)

    def send(self, message: Message) -> str | None:
        """Blocks until the service has answered. Returns what went wrong, if anything did."""
        said: list[str] = []
        # Some services have no title of their own, and Apprise puts it at the top of the body.
        body = message.body_within(self._room - len(message.title.encode()) - len("\r\n"))
        if self._apprise.notify(
            body, message.title, body_format="text", log_callback=lambda entry, _: said.append(entry.message)
        ):
            return None
        status = _HTTP_STATUS.search("\n".join(said))
        return f"The receiver answered with HTTP {status[1]}." if status else "It could not be reached, or refused."


def receivers_of(team: Team) -> list[Receiver]:
    receivers, mistakes = [], []
    for index, spec in enumerate(team.notify):
        url = os.environ.get(spec.url_env, "").strip()
        try:
            receivers.append(Receiver(spec, url))
        except ValueError:
            problem = "does not hold a URL that Apprise can use" if url else "is not set"
            message = f"{spec.url_env} {problem}. Set it to one such as ntfys://ntfy.sh/TOPIC, or a webhook's address."
            mistakes.append(Mistake(("notify", index, "url_env"), message))
    if mistakes:
        raise team.source.error(mistakes)
    return receivers
