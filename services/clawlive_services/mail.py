"""The user's mailbox."""

from typing import Annotated, Any, Literal

from pydantic import Field

from .kit import (
    Context,
    Json,
    Nested,
    Page,
    Query,
    Record,
    Service,
    ToolError,
    about,
    amended,
    edits,
    found_in,
    has,
    one_of,
    paged,
    preview,
    within,
)
from .kit.values import AnyCase, Day, Email, Emails, Id, Instant, Line, Tag, Tags, Text
from .people import PERSON, check_addresses

Folder = Annotated[Literal["inbox", "sent", "archive", "trash"], AnyCase]


class Attachment(Nested):
    name: Line
    text: Text


class Message(Record):
    """A thread goes by the id of its first message, which alone holds the folder and the labels.

    So sending, moving and labelling each touch one record.
    """

    table = "mail.messages"
    prefix = "MSG"
    references = {"thread_id": "mail.messages", "forward_of": "mail.messages", "to": PERSON, "cc": PERSON}

    thread_id: Id | None = None
    forward_of: Id | None = None
    sender: Email
    to: Emails
    cc: Emails = []
    subject: str
    body: str
    attachments: list[Attachment] = []
    sent_at: Instant
    folder: Folder | None = None
    labels: Tags = []


class Draft(Record):
    table = "mail.drafts"
    prefix = "DRF"
    references = {"reply_to": "mail.messages", "to": PERSON, "cc": PERSON}

    reply_to: Id | None = None
    to: Emails
    cc: Emails = []
    subject: Line
    body: Text


service = Service(records=[Message, Draft])

Attachments = Annotated[list[Attachment], Field(max_length=20)]


@service.read
def mail_search_threads(
    ctx: Context,
    query: Query = "",
    folder: Annotated[Folder | None, about("Without it, every folder but trash.")] = None,
    sender: Email | None = None,
    recipient: Email | None = None,
    label: Tag | None = None,
    since: Day | None = None,
    until: Day | None = None,
    page: Page = 1,
) -> Json:
    """List or search the user's mail threads, latest activity first. The query looks at subjects, bodies,
    addresses and attachments. The preview shows only the start of a thread's first message."""
    check_addresses(ctx, recipient)

    def matches(message: Message) -> bool:
        return (
            within(ctx.day_of(message.sent_at), since, until)
            and has(message, sender=sender)
            and recipient in (None, *message.to, *message.cc)
        )

    found = [
        thread
        for thread in _threads(ctx).values()
        if _in_folder(ctx, thread, folder)
        and has(thread[0], labels=label)
        and any(map(matches, thread))
        and found_in(query, *(text for message in thread for text in _texts(message)))
    ]
    return paged(sorted(found, key=lambda thread: thread[-1].sent_at, reverse=True), page, _summary)


@service.read
def mail_read_thread(ctx: Context, thread_id: Id) -> Json:
    """Read every message of a thread, oldest first."""
    first = _first(ctx, thread_id)
    return {**_heading(first), "messages": [_shown(message) for message in _threads(ctx)[first.id]]}


@service.read
def mail_read_attachment(ctx: Context, message_id: Id, name: Line) -> Json:
    """Read the text of one attachment of a message."""
    texts = {each.name: each.text for each in ctx.get(Message, message_id).attachments}
    name = one_of(name, texts, "attachment") or name
    return {"name": name, "text": texts[name]}


@service.write
def mail_send_message(
    ctx: Context,
    to: Emails,
    subject: Line,
    body: Text,
    cc: Emails | None = None,
    attachments: Attachments | None = None,
) -> Json:
    """Send a message that starts a new thread. It cannot be recalled."""
    return _send(ctx, to, cc or [], subject=subject, body=body, attachments=attachments or [], folder="sent")


@service.write
def mail_reply_message(
    ctx: Context,
    message_id: Id,
    body: Text,
    reply_all: bool = False,
    cc: Annotated[Emails | None, about("More people to copy.")] = None,
) -> Json:
    """Reply in the thread to a message's sender (or, if the user sent it, to its recipients).
    With reply_all, everyone else on that message is copied."""
    message, first = ctx.get(Message, message_id), _first(ctx, message_id)
    to = message.to if message.sender == ctx.user else [message.sender]
    others = [each for each in (*message.to, *message.cc) if reply_all and each != ctx.user]
    subject = f"Re: {first.subject.removeprefix('Re: ')}"
    return _send(ctx, to, [*others, *(cc or [])], subject=subject, body=body, thread_id=first.id)


@service.write
def mail_forward_message(
    ctx: Context, message_id: Id, to: Emails, note: Text | None = None, cc: Emails | None = None
) -> Json:
    """Forward one message with its attachments, under an optional note. This starts a new thread."""
    message = ctx.get(Message, message_id)
    quoted = f"Forwarded message from {message.sender}:\n\n{message.body}"
    return _send(
        ctx,
        to,
        cc or [],
        subject=f"Fwd: {message.subject.removeprefix('Fwd: ')}",
        body=f"{note}\n\n{quoted}" if note else quoted,
        attachments=message.attachments,
        forward_of=message.id,
        folder="sent",
    )


@service.write
def mail_move_thread(
    ctx: Context, thread_id: Id, folder: Annotated[Literal["inbox", "archive", "trash"], AnyCase]
) -> Json:
    """Move a whole thread to a folder."""
    return _heading(ctx.update(_first(ctx, thread_id), folder=folder))


@service.write
def mail_label_thread(
    ctx: Context, thread_id: Id, add: Tags | None = None, remove: Tags | None = None
) -> Json:
    """Add labels to a thread, or remove some. A label exists as soon as it is used."""
    first = _first(ctx, thread_id)
    return _heading(ctx.update(first, **edits(labels=amended(first.labels, add, remove))))


@service.write
def mail_create_draft(
    ctx: Context,
    to: Emails,
    subject: Line,
    body: Text,
    cc: Emails | None = None,
    reply_to: Annotated[Id | None, about("The id of the message that it answers.")] = None,
) -> Json:
    """Save a draft for the user to look at. Nothing is sent."""
    check_addresses(ctx, *to, *(cc or []))
    ctx.check(Message, reply_to)
    return ctx.create(Draft, to=to, cc=cc or [], subject=subject, body=body, reply_to=reply_to).json_fields()


@service.read
def mail_list_drafts(ctx: Context, page: Page = 1) -> Json:
    """List the unsent drafts, by subject."""
    return paged(sorted(ctx.all(Draft), key=lambda each: each.subject), page, Draft.json_fields)


def _send(ctx: Context, to: list[str], cc: list[str], **fields: Any) -> Json:
    if not to:
        raise ToolError("to is empty. Give at least one recipient.")
    check_addresses(ctx, *to, *cc)
    cc = [each for each in cc if each not in to]
    sent = ctx.create(Message, sender=ctx.user, to=to, cc=cc, sent_at=ctx.now, **fields)
    return {**sent.json_fields("id", "to", "cc", "subject"), "thread_id": sent.thread_id or sent.id}


def _first(ctx: Context, message_id: str) -> Message:
    message = ctx.get(Message, message_id)
    return ctx.get(Message, message.thread_id or message.id)


def _threads(ctx: Context) -> dict[str, list[Message]]:
    threads = {each.id: [each] for each in ctx.all(Message) if each.thread_id is None}
    for message in sorted(ctx.all(Message), key=lambda each: each.sent_at):
        if message.thread_id:
            threads[message.thread_id].append(message)
    return threads


def _in_folder(ctx: Context, thread: list[Message], folder: str | None) -> bool:
    if thread[0].folder == "trash":
        return folder == "trash"
    if folder == "sent":
        return any(message.sender == ctx.user for message in thread)
    return folder in (None, thread[0].folder)


def _texts(message: Message) -> list[str]:
    attached = [f"{each.name} {each.text}" for each in message.attachments]
    return [message.subject, message.body, message.sender, *message.to, *message.cc, *attached]


def _heading(first: Message) -> Json:
    return {"thread_id": first.id, **first.json_fields("subject", "folder", "labels")}


def _summary(thread: list[Message]) -> Json:
    return {
        **_heading(thread[0]),
        "senders": list(dict.fromkeys(message.sender for message in thread)),
        "messages": len(thread),
        "last_sent_at": thread[-1].json_fields("sent_at")["sent_at"],
        "preview": preview(thread[0].body),
    }


def _shown(message: Message) -> Json:
    fields = message.json_fields("id", "sender", "to", "cc", "subject", "body", "sent_at")
    return {**fields, "attachments": [each.name for each in message.attachments]}
