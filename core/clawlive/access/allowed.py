"""The operator's allow-lists: where a submitted run may send requests, and which images it may run."""

import re
from fnmatch import fnmatchcase

from ..errors import UsageError
from .errors import ForbiddenError
from .settings import ServiceSettings

# So plain that no two parsers can read it differently: no user, escape, query or dot segment.
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9*._-]+|\[[0-9a-f:]+\])(:(?P<port>\d{1,5}|\*))?"
    r"(?P<path>(/[\w~@:+-][\w.~@:+-]*)*)/?",
    re.ASCII | re.IGNORECASE,
)
_IMAGE = re.compile(r"[a-z0-9][\w.:@-]*(/[a-z0-9][\w.:@-]*)*", re.ASCII)


def require_allowed_url(settings: ServiceSettings, url: str) -> None:
    """No redirect is ever followed, so this address is the only one that the run reaches."""
    asked = None if "*" in url else _URL.fullmatch(url)
    if not asked or not any(_covers(rule, asked) for rule in url_rules(settings)):
        raise ForbiddenError(
            "the model's address is not on this server's allow-list; send a listed one as base_url, "
            "or ask the operator to add it to CLAWLIVE_ALLOWED_BASE_URLS"
        )


def require_allowed_image(settings: ServiceSettings, image: str) -> None:
    if not _IMAGE.fullmatch(image) or not any(fnmatchcase(image, rule) for rule in settings.allowed_images):
        raise ForbiddenError(
            f"the image {image[:200]!r} is not on this server's allow-list; "
            "ask the operator to add it to CLAWLIVE_ALLOWED_IMAGES"
        )


def url_rules(settings: ServiceSettings) -> list[re.Match[str]]:
    rules = []
    for text in settings.allowed_base_urls:
        if (rule := _URL.fullmatch(text)) is None:
            raise UsageError(
                f"CLAWLIVE_ALLOWED_BASE_URLS holds {text[:80]!r}; write each as https://HOST/PATH"
            )
        rules.append(rule)
    return rules


def _covers(rule: re.Match[str], url: re.Match[str]) -> bool:
    return (
        rule["scheme"].lower() == url["scheme"].lower()
        and fnmatchcase(url["host"].lower(), rule["host"].lower().replace("[", "[[]"))
        and _port(rule) in ("*", _port(url))
        and f"{url['path']}/".startswith(f"{rule['path']}/")
    )


def _port(url: re.Match[str]) -> str:
    return url["port"] or ("443" if url["scheme"].lower() == "https" else "80")
