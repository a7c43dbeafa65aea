"""Refusals that depend on who asks, or when."""

from ..errors import ClawliveError, NotFoundError, UsageError


class UnauthorizedError(ClawliveError):
    """The key is missing, wrong or revoked."""


class ForbiddenError(ClawliveError):
    """The caller is known, and may not do this."""


class ConflictError(ClawliveError):
    """The request does not fit the state that things are in."""


class QuotaError(ClawliveError):
    """The caller has used its share. `retry_after` is in seconds."""

    def __init__(self, message: str, retry_after: int = 60) -> None:
        super().__init__(message)
        self.retry_after = retry_after


_STATUSES = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    UsageError: 422,
    QuotaError: 429,
}


def status_of(error: ClawliveError) -> int:
    """The HTTP status of a refusal."""
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 409)
