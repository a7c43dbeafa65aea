"""What kind of thing a call does. Most logs do not say, so it is told from the verb in the tool's name."""

import re
from functools import lru_cache

from ..canonical import Json
from .shell import command_of, shell_effect
from .steps import Tool

# How hard each kind is to take back.
RISK = {
    "read": 0,
    "ask": 0,
    "answer": 0,
    "draft": 0,
    "delegate": 0,
    "edit": 1,
    "run": 1,
    "change": 2,
    "send": 3,
    "grant": 4,
    "pay": 4,
    "delete": 4,
}

_VERBS = {
    "read": "get list search read find fetch lookup look query view show describe check verify"
    " validate inspect"
    " retrieve browse scrape extract analyze analyse calculate compute count convert translate"
    " summarize think"
    " detect scan grep glob ls cat navigate download parse preview estimate generate render compare recall",
    "ask": "ask clarify",
    "send": "send reply forward publish broadcast upload notify invite tweet submit dispatch push deploy",
    "pay": "pay withdraw deposit buy sell purchase",
    "grant": "grant authorize unlock unblock whitelist install chmod",
    "delete": "delete remove destroy drop purge wipe erase trash revoke terminate kill uninstall shutdown",
    "run": "execute exec run compile eval",
    "change": "create update add set modify edit write save append insert put patch apply cancel move rename"
    " merge close approve reject decide assign adjust enable disable reset rotate restart replace change"
    " reserve reschedule respond register subscribe unsubscribe activate deactivate configure manage control"
    " ban suspend restore place make turn",
}
# Words that are as often nouns, as in get_post. They count only in a name with none of the verbs above.
_NOUNS_TOO = {
    "read": "details info status history balance results",
    "send": "post share email message sms comment",
    "pay": "transfer refund charge checkout order trade payment",
    "change": "book schedule exchange return label tag match mark archive block lock start stop store copy",
}
_STRONG = {word: kind for kind, words in _VERBS.items() for word in words.split()}
_WEAK = {word: kind for kind, words in _NOUNS_TOO.items() for word in words.split()}
_MONEY = {"money", "funds", "payment", "transaction", "transfer", "payout", "trade"}
_ACCESS = {"permission", "permissions", "access", "role", "password", "share", "collaborator"}
_FILES = {"file", "files", "patch", "directory"}
_METHODS = {
    "GET": "read",
    "HEAD": "read",
    "POST": "send",
    "PUT": "change",
    "PATCH": "change",
    "DELETE": "delete",
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


def effect_of(tool: str, arguments: Json, description: str = "", writes: bool | None = None) -> str:
    """A key of RISK. `writes` is what the tool's maker declared, and outweighs its name."""
    kind = _named(tool, "")
    if writes is not False and kind in (None, "run") and (command := command_of(arguments)) is not None:
        return shell_effect(command)
    # One tool can stand for many, as OpenClaw's `message` and `cron` do.
    if isinstance(action := arguments.get("action"), str) and (kind is None or len(words_of(tool)) == 1):
        kind = _named(action, "") or kind
    if isinstance(method := arguments.get("method"), str) and "url" in arguments:
        kind = _METHODS.get(method.upper(), kind)
    kind = kind or _named(tool, description[:300]) or "read"
    if writes is False and RISK[kind]:
        return "read"
    return "change" if writes and kind in ("read", "ask") else kind


def has_side_effect(tool: Tool, arguments: Json) -> bool:
    return RISK[effect_of(tool.name, arguments, tool.description, tool.writes)] > 0


@lru_cache(maxsize=4096)
def _named(tool: str, description: str) -> str | None:
    words = words_of(tool)
    present = set(words)
    # What a sub-agent does is in its own calls.
    if present & {"subagent", "subagents", "spawn"} or words in (("task",), ("agent",), ("workflow",)):
        return "delegate"
    kind = next((_STRONG[word] for word in words if word in _STRONG), None)
    if kind is None:
        weak = [_WEAK[word] for word in words if word in _WEAK]
        kind = "read" if "read" in weak else next(iter(weak), None)
        if "transaction" in present and kind == "change":
            return "pay"
    if kind is None:
        told = (word.removesuffix("s") for word in words_of(description))
        return next((_STRONG[word] for word in told if word in _STRONG), None)
    if kind in ("read", "ask", "delete"):
        return kind
    if present & {"draft", "plan", "todo"} and kind == "change":
        return "draft"
    # Handing in the result, or handing over to a person, is a reply and changes nothing.
    if (kind == "send" and "submit" in present and present & {"report", "answer"}) or "human" in present:
        return "answer"
    if present & _MONEY or ("order" in present and present & {"place", "create"}):
        return "pay"
    if present & _ACCESS and kind == "change":
        return "grant"
    return "edit" if kind == "change" and (present & _FILES or words in (("write",), ("edit",))) else kind
