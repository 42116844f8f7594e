"""The client's one error, and how a response or a run becomes one."""

import httpx

from .types import Ending


class TerretError(Exception):
    """The server refused a request or could not be reached, or a run has no answer to give."""

    def __init__(self, code: str, message: str, status: int | None = None, outcome: Ending | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        """Stable, and in snake_case."""
        self.message = message
        self.status = status
        """The HTTP status, if the server refused the request."""
        self.outcome = outcome
        """How the run ended or paused, if the error is about its answer."""
        self.attempts = 1
        """How often the request was sent."""
        self.response_lost = False
        """Whether one of those attempts may have been served, though its response never came."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def refusal(response: httpx.Response) -> TerretError:
    try:
        detail = response.json()["error"]
        return TerretError(detail["code"], detail["message"], response.status_code)
    except (ValueError, KeyError, TypeError):
        return unexpected(response)


def unexpected(response: httpx.Response) -> TerretError:
    """For a proxy's error page, or an address that is not Terret's."""
    message = f"the response to {response.request.url.path} is not Terret's (status {response.status_code})"
    error = TerretError("unexpected_response", message, response.status_code)
    error.response_lost = response.is_server_error
    return error


def unreachable(cause: httpx.RequestError) -> TerretError:
    server = cause.request.url.netloc.decode()
    error = TerretError("unreachable", f"the connection to {server} failed: {str(cause) or type(cause).__name__}")
    error.__cause__ = cause
    error.response_lost = not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
    return error


def unanswered(outcome: Ending) -> TerretError:
    status = outcome["status"]
    if status == "waiting":
        message = "the run waits for a person; settle the outcome's approvals and questions, then ask again"
    elif status == "blocked":
        message = f"a policy blocked the run: {outcome['answer']}"
    else:
        message = outcome.get("error") or f"the run was {status}"
    return TerretError(status, message, outcome=outcome)
