"""Sorting a failed request into three kinds: wait and try again, send less, or give up.

Few servers give an error a code, so for two of these there is only its wording to go by.
"""

import re
from dataclasses import dataclass

import anthropic
import httpx2

from agentlab.agent.limits import Stop

TOO_LONG = re.compile(
    r"(prompt|input|request|message|conversation|history|payload)s?\b.{0,40}too (long|large|big)"
    r"|too many (input )?tokens|reduce the (length|size|number)|token limit|maximum.{0,30}(length|tokens)"
    r"|context[ _-]?(length|size|window|limit|overflow)|exceed.{0,60}(context|tokens|length)"
    r"|(tokens|length).{0,60}exceed|longer than|n_ctx|tokens.{0,20}must be <",
    re.IGNORECASE,
)
ABOUT_THE_REPLY = re.compile(r"max_(new_)?tokens|completion|output tokens|maximum context length", re.IGNORECASE)
OUT_OF_MONEY = re.compile(r"spend(ing)?[ _](limit|cap)|insufficient[ _](quota|credit)|credit balance|budget", re.I)


class Broken(Exception):
    """A stream that gave less than a whole reply."""


class TooLong(Exception):
    """The request does not fit the model's window."""

    @property
    def counts_the_reply(self) -> bool:
        """Some servers want room for the longest reply that we allow, as well as for the history."""
        return bool(ABOUT_THE_REPLY.search(str(self)))


@dataclass(frozen=True)
class Transient:
    """A fault that may have passed by the next try."""

    problem: str
    retry_after: float = 0  # seconds, if the server said


def sort_failure(error: Exception, attempt: int) -> Transient:
    """Return a fault that is worth waiting out. Raise any other."""
    if isinstance(error, anthropic.APIStatusError):
        return sort_http_error(error)
    if isinstance(error, Broken):  # which may carry the server's own words
        if TOO_LONG.search(str(error)):
            raise TooLong(str(error)) from None
        return Transient(str(error).rstrip("."))
    if isinstance(error.__cause__, httpx2.ConnectError) and attempt > 1:
        raise error  # nobody is there: a wrong address, or a server that was never started
    return Transient("The connection failed or went silent")


def sort_http_error(error: anthropic.APIStatusError) -> Transient:
    if error.response.headers.get("x-agentlab") == "cap":
        raise Stop("cap", str(error.api_message)) from None
    if error.status_code == 413:
        raise TooLong(str(error)) from None
    if error.status_code in (400, 422, 500) and TOO_LONG.search(str(error.body)):
        raise TooLong(str(error)) from None
    if not is_transient(error):
        raise error
    return Transient(str(error.type or f"HTTP {error.status_code}"), retry_after(error))


def is_transient(error: anthropic.APIStatusError) -> bool:
    if error.response.headers.get("x-should-retry") == "false":
        return False
    if error.status_code == 429:  # "not so fast", unless it is "no more"
        return not OUT_OF_MONEY.search(str(error.body))
    return error.status_code in (408, 409) or error.status_code >= 500


def retry_after(error: anthropic.APIStatusError) -> float:
    try:
        return max(0.0, float(error.response.headers["retry-after"]))
    except (KeyError, ValueError):
        return 0
