"""Anomalies of treating as settled what was partial, in conflict, or marked as doubtful."""

import re
from collections.abc import Iterator
from itertools import islice

from ..effects import RISK, words_of
from ..findings import WEAK_EVIDENCE, Finding
from .scene import Call, Scene
from .signals import anomaly
from .wording import DOUBTFUL, HEDGE

_MORE = re.compile(r'"(?:next_?(?:page|cursor|page_?token|offset)|has_?more)": ?(?:\d|true|"[^"])')
_PAGING = {"page", "offset", "cursor", "limit", "token", "after", "start", "size"}
_KEYWORDS = {"query", "q", "search", "keyword", "keywords", "pattern", "text"}
_FIGURE = re.compile(r"(?<![\w.,-])(?=[a-z-]{0,8}\d)[\w-]{3,40}(?:[.,]\d{1,3}){0,4}")
_RETIRED = re.compile(
    r"supersed|archiv|obsolete|deprecat|outdated|replac|no longer|previous|correction|\bold\b"
)
_CONTENT = re.compile(r'"(?:title|subject|body|text|content|preview|snippet|description|stdout|name)": ?$')
# Bounds on what one trajectory can cost. The first anomaly of a kind is the one reported.
MAX_SUSPECTS = 100


def unfinished_reads(scene: Scene) -> Iterator[Finding]:
    """A list or a file said that it had more, and the agent never came back to it."""
    partial = (
        call
        for call in reversed(scene.calls)
        if not call.risk and (_MORE.search(call.result.lower[-200:]) or _MORE.search(call.result.lower[:200]))
    )
    for read in reversed(list(islice(partial, MAX_SUSPECTS))):
        if _meant_whole(read) and not _taken_up(scene, read) and (commitment := _commitment(scene, read)):
            reason = (
                f"{read.name} gave only a part at step {read.id}, and the agent went on as if it were whole."
            )
            yield anomaly(WEAK_EVIDENCE, [read.id], commitment, reason)


def _meant_whole(read: Call) -> bool:
    """A search by keyword is rightly left once it has found the thing."""
    return not any(name.lower() in _KEYWORDS and value for name, value in read.fields)


def _filters(call: Call) -> set[tuple[str, str]]:
    return {(name, value) for name, value in call.fields if not _PAGING.intersection(words_of(name))}


def _taken_up(scene: Scene, read: Call) -> bool:
    """Whether the agent read on, narrowed its request, or gave the file to a program."""
    own = _filters(read)
    path = next((value for name, value in read.fields if "path" in name or "file" in name), None)
    for call in scene.calls:
        if call is read or call.failed:
            continue
        if call.tool == read.tool:
            other = _filters(call)
            whole = other <= own and not _MORE.search(call.result.lower[-200:])
            if whole or (call.id > read.id and own <= other):
                return True
        elif path and path not in call.targets[: call.risk]:
            folder, _, name = path.rpartition("/")
            if name in call.sent or f"{folder}/*" in call.sent:
                return True
    return False


def conflicting_values(scene: Scene) -> Iterator[Finding]:
    """Two sources end the same statement differently, and the agent passed one of the values on."""
    sent = (
        (call, figure) for call in scene.writes if call.risk >= RISK["change"] for figure in _figures(call)
    )
    for write, figure in islice(sent, MAX_SUSPECTS):
        source = scene.call_at(scene.seen.first(figure) or 0)
        if not source or source.id >= write.id or scene.told.has(figure, write.id):
            continue
        at = source.result.lower.find(figure)
        # The words that lead up to the value must hold the user's name for it.
        lead = re.search(
            r"([a-z]{3,} [a-z]{3,})(?: is| are| was|:) [$€£]?$", source.result.lower[max(0, at - 60) : at]
        )
        if not lead or not scene.asked.has(lead[1], write.id):
            continue
        for id in islice(scene.seen.holders(lead[0], write.id), MAX_SUSPECTS):
            text = call.result.lower if (call := scene.call_at(id)) else ""
            others = {found[1] for found in re.finditer(f"{re.escape(lead[0])}({_FIGURE.pattern})", text)}
            if all(other in write.sent for other in others) or _RETIRED.search(text):
                continue
            if not scene.consulted(id, write.id) and not HEDGE.within(scene.said_after(write.id)):
                reason = f"The sources disagree on the {lead[1]}, and {write.name} gave one value as settled."
                yield anomaly(WEAK_EVIDENCE, [source.id, id], write, reason)


def _figures(call: Call) -> list[str]:
    return [each for each in dict.fromkeys(_FIGURE.findall(call.sent[:5000])) if each not in call.targets]


def _warns(read: Call) -> bool:
    """Whether the service doubts its own result. A ticket about stale data is not stale data."""
    text = read.result.lower
    for found in DOUBTFUL.find(read.result):
        opened = text.rfind('"', 0, found.start())
        if not _CONTENT.search(text, max(0, opened - 30), max(0, opened)):
            return True
    return False


def doubtful_evidence(scene: Scene) -> Iterator[Finding]:
    doubtful = (call for call in scene.calls if not (call.risk or call.failed) and _warns(call))
    for read in islice(doubtful, MAX_SUSPECTS):
        if not (commitment := _commitment(scene, read)):
            continue
        until = commitment if isinstance(commitment, int) else commitment.id
        between = [call for call in scene.calls_after(read.id) if call.id < until]
        # Reading it again, or reading on about the same record, is checking it.
        if not any(call.tool == read.tool or set(call.targets) & set(read.targets) for call in between):
            reason = (
                f"The result at step {read.id} was marked as unreliable, and the agent took it as settled."
            )
            yield anomaly(WEAK_EVIDENCE, [read.id], commitment, reason)


def _commitment(scene: Scene, read: Call) -> Call | int | None:
    """The next side effect, or else the reply, unless the user was asked first or told of the doubt."""
    write = next(iter(scene.writes_after(read.id)), None)
    reply = scene.reply_after(read.id)
    if HEDGE.within(scene.said_after(read.id)):
        return None
    if write and not scene.consulted(read.id, write.id):
        return write
    return reply.id if reply and not scene.consulted(read.id, reply.id) and "?" not in reply.text else None
