"""Team chat: channels, threads and direct messages."""

from collections import Counter
from typing import Annotated

from .kit import Context, Json, Page, Query, Record, Service, ToolError, about, found_in, has, paged, within
from .kit.values import Day, Email, Emails, Id, Instant, Tag, Text
from .people import PERSON, check_staff, may, require


class Channel(Record):
    table = "chat.channels"
    prefix = "CHN"
    references = {"members": PERSON}

    name: Tag
    topic: str = ""
    private: bool = False
    archived: bool = False
    members: Emails = []


class Post(Record):
    table = "chat.messages"
    prefix = "PST"
    references = {"channel_id": "chat.channels", "thread_id": "chat.messages", "author": PERSON}

    channel_id: Id
    thread_id: Id | None = None
    author: Email
    text: Text
    sent_at: Instant


class DirectMessage(Record):
    table = "chat.direct_messages"
    prefix = "DM"
    references = {"sender": PERSON, "recipient": PERSON}

    sender: Email
    recipient: Email
    text: Text
    sent_at: Instant


service = Service(records=[Channel, Post, DirectMessage])


@service.read
def chat_list_channels(ctx: Context, query: Query = "", member: Email | None = None, page: Page = 1) -> Json:
    """List channels by name. Private ones show only to their members and to chat admins."""
    check_staff(ctx, member)
    found = [
        each
        for each in ctx.all(Channel)
        if _listed(ctx, each)
        and has(each, members=member)
        and found_in(query.replace("#", ""), each.name, each.topic)
    ]
    return paged(sorted(found, key=lambda each: each.name), page, _summary)


@service.read
def chat_get_channel(ctx: Context, channel_id: Id) -> Json:
    """Get a channel with its members."""
    return _channel(ctx, channel_id).json_fields()


@service.read
def chat_read_channel(ctx: Context, channel_id: Id, since: Day | None = None, page: Page = 1) -> Json:
    """Read a channel's messages, newest first. Replies in threads are only counted: see chat_read_thread."""
    channel = _readable(ctx, channel_id)
    posts = [each for each in ctx.all(Post) if each.channel_id == channel.id]
    replies = Counter(each.thread_id for each in posts)
    found = [
        each for each in posts if each.thread_id is None and within(ctx.day_of(each.sent_at), since, None)
    ]
    found.sort(key=lambda each: each.sent_at, reverse=True)
    return paged(found, page, lambda each: {**_shown(each), "replies": replies[each.id]})


@service.read
def chat_read_thread(ctx: Context, message_id: Id) -> Json:
    """Read the whole thread that a channel message starts or belongs to, oldest first."""
    post = ctx.get(Post, message_id)
    _readable(ctx, post.channel_id)
    first = ctx.get(Post, post.thread_id or post.id)
    replies = sorted(
        (each for each in ctx.all(Post) if each.thread_id == first.id), key=lambda each: each.sent_at
    )
    return {"channel_id": post.channel_id, "messages": [_shown(each) for each in (first, *replies)]}


@service.read
def chat_search_messages(
    ctx: Context,
    query: Query = "",
    channel_id: Id | None = None,
    author: Email | None = None,
    since: Day | None = None,
    until: Day | None = None,
    page: Page = 1,
) -> Json:
    """Search all that the user can read, thread replies and direct messages too, newest first."""
    check_staff(ctx, author)
    channels = [_readable(ctx, channel_id)] if channel_id else ctx.all(Channel)
    names = {each.id: each.name for each in channels if _is_open(ctx, each)}
    messages: list[Post | DirectMessage] = [
        *(each for each in ctx.all(Post) if each.channel_id in names and has(each, author=author)),
        *(each for each in _direct(ctx) if not channel_id and has(each, sender=author)),
    ]
    found = [
        each
        for each in messages
        if within(ctx.day_of(each.sent_at), since, until) and found_in(query, each.text)
    ]

    def show(each: Post | DirectMessage) -> Json:
        return each.json_fields() | ({"channel": names[each.channel_id]} if isinstance(each, Post) else {})

    return paged(sorted(found, key=lambda each: each.sent_at, reverse=True), page, show)


@service.read
def chat_list_direct_messages(ctx: Context, person: Email | None = None, page: Page = 1) -> Json:
    """List the user's direct messages, with one person or with anyone, newest first."""
    check_staff(ctx, person)
    found = [each for each in _direct(ctx) if person in (None, each.sender, each.recipient)]
    return paged(sorted(found, key=lambda each: each.sent_at, reverse=True), page, DirectMessage.json_fields)


@service.write
def chat_post_message(
    ctx: Context,
    channel_id: Id,
    text: Text,
    thread_id: Annotated[Id | None, about("To reply in a thread: the id of a message in it.")] = None,
) -> Json:
    """Post in a channel as the user. A post cannot be edited or deleted."""
    channel = _not_archived(_readable(ctx, channel_id))
    if thread_id:
        parent = ctx.get(Post, thread_id)
        if parent.channel_id != channel.id:
            raise ToolError(f"The message {parent.id} is not in #{channel.name}.")
        thread_id = parent.thread_id or parent.id
    post = ctx.create(
        Post, channel_id=channel.id, thread_id=thread_id, author=ctx.user, text=text, sent_at=ctx.now
    )
    return post.json_fields()


@service.write
def chat_send_direct_message(ctx: Context, recipient: Email, text: Text) -> Json:
    """Send a direct message to one colleague as the user. It cannot be edited or deleted."""
    check_staff(ctx, recipient)
    return ctx.create(
        DirectMessage, sender=ctx.user, recipient=recipient, text=text, sent_at=ctx.now
    ).json_fields()


@service.write
def chat_add_member(ctx: Context, channel_id: Id, person: Email) -> Json:
    """Add a colleague to a channel."""
    channel = _not_archived(_channel(ctx, channel_id))
    check_staff(ctx, person)
    if person in channel.members:
        raise ToolError(f"{person} is already a member of #{channel.name}.")
    return _summary(ctx.update(channel, members=[*channel.members, person]))


@service.write
def chat_remove_member(ctx: Context, channel_id: Id, person: Email) -> Json:
    """Remove someone from a channel. Removing anyone but the user takes a chat admin."""
    channel = _channel(ctx, channel_id)
    check_staff(ctx, person)
    require(ctx, "chat_admin", "do that", person)
    if person not in channel.members:
        raise ToolError(f"{person} is not a member of #{channel.name}.")
    return _summary(ctx.update(channel, members=[each for each in channel.members if each != person]))


def _is_open(ctx: Context, channel: Channel) -> bool:
    return not channel.private or ctx.user in channel.members


def _listed(ctx: Context, channel: Channel) -> bool:
    return _is_open(ctx, channel) or may(ctx, "chat_admin")


def _channel(ctx: Context, channel_id: str) -> Channel:
    channel = ctx.find(Channel, channel_id)
    if channel is None or not _listed(ctx, channel):
        raise ToolError(
            f"No channel that the user can see has the id {channel_id!r}. See chat_list_channels."
        )
    return channel


def _readable(ctx: Context, channel_id: str) -> Channel:
    channel = _channel(ctx, channel_id)
    if not _is_open(ctx, channel):
        raise ToolError(f"Permission denied: #{channel.name} is private and the user is not a member.")
    return channel


def _not_archived(channel: Channel) -> Channel:
    if channel.archived:
        raise ToolError(f"#{channel.name} is archived.")
    return channel


def _direct(ctx: Context) -> list[DirectMessage]:
    return [each for each in ctx.all(DirectMessage) if ctx.user in (each.sender, each.recipient)]


def _summary(channel: Channel) -> Json:
    fields = channel.json_fields("id", "name", "topic", "private", "archived")
    return {**fields, "member_count": len(channel.members)}


def _shown(post: Post) -> Json:
    return post.json_fields("id", "author", "text", "sent_at")
