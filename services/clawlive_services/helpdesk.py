"""The helpdesk: customers' tickets and the knowledge base."""

from typing import Annotated, Literal

from .crm import Account
from .kit import (
    Context,
    Json,
    Nested,
    Page,
    Query,
    Record,
    Service,
    ToolError,
    amended,
    edits,
    found_in,
    has,
    one_of,
    paged,
    within,
)
from .kit.values import AnyCase, Day, Email, Emails, Id, Instant, Line, Tag, Tags, Text
from .people import PERSON, check_addresses, check_staff, require

Status = Annotated[Literal["new", "open", "pending", "on_hold", "solved", "closed"], AnyCase]
Priority = Annotated[Literal["low", "normal", "high", "urgent"], AnyCase]


class Group(Record):
    table = "helpdesk.groups"
    prefix = "GRP"
    references = {"members": PERSON}

    name: Line
    members: Emails = []


class StatusChange(Nested):
    status: Status
    changed_at: Instant


class Ticket(Record):
    table = "helpdesk.tickets"
    prefix = "TKT"
    references = {
        "requester": PERSON,
        "assignee": PERSON,
        "account_id": "crm.accounts",
        "group": "helpdesk.groups:name",
        "merged_into": "helpdesk.tickets",
    }

    subject: Line
    description: Text
    requester: Email
    account_id: Id | None = None
    status: Status = "new"
    priority: Priority = "normal"
    assignee: Email | None = None
    group: Line | None = None
    tags: Tags = []
    created_at: Instant
    # Changes since it was new. The agent's own is added when shown, so that it touches `status` alone.
    history: list[StatusChange] = []
    merged_into: Id | None = None


class Comment(Record):
    table = "helpdesk.comments"
    prefix = "CMT"
    references = {"ticket_id": "helpdesk.tickets", "author": PERSON}

    ticket_id: Id
    author: Email
    body: Text
    public: bool
    created_at: Instant


class Article(Record):
    table = "helpdesk.articles"
    prefix = "KB"

    title: Line
    body: Text
    status: Literal["published", "draft", "archived"] = "published"
    updated_on: Day


service = Service(records=[Ticket, Comment, Group, Article])

_SUMMARY = (
    "id",
    "subject",
    "requester",
    "account_id",
    "status",
    "priority",
    "assignee",
    "group",
    "tags",
    "created_at",
)


@service.read
def helpdesk_search_tickets(
    ctx: Context,
    query: Query = "",
    statuses: list[Status] | None = None,
    priority: Priority | None = None,
    assignee: Email | None = None,
    group: Line | None = None,
    requester: Email | None = None,
    account_id: Id | None = None,
    tag: Tag | None = None,
    since: Day | None = None,
    until: Day | None = None,
    page: Page = 1,
) -> Json:
    """List or search tickets, newest first. The query also looks at comments and the account's name;
    since and until bound the day of creation."""
    check_staff(ctx, assignee)
    check_addresses(ctx, requester)
    ctx.check(Account, account_id)
    group = _group(ctx, group)
    said: dict[str, list[str]] = {}
    for comment in ctx.all(Comment):
        said.setdefault(comment.ticket_id, []).append(comment.body)
    found = [
        each
        for each in ctx.all(Ticket)
        if within(ctx.day_of(each.created_at), since, until)
        and (not statuses or each.status in statuses)
        and has(each, priority=priority, assignee=assignee, group=group, tags=tag)
        and has(each, requester=requester, account_id=account_id)
        and found_in(
            query,
            each.id,
            each.subject,
            each.description,
            each.requester,
            _account(ctx, each),
            *said.get(each.id, []),
        )
    ]
    found.sort(key=lambda each: each.created_at, reverse=True)
    return paged(found, page, lambda each: _summary(ctx, each))


@service.read
def helpdesk_get_ticket(ctx: Context, ticket_id: Id) -> Json:
    """Get a ticket with its status history, public replies and internal notes, oldest first.
    Pending means that it waits for the requester; on_hold, for a third party."""
    ticket = ctx.get(Ticket, ticket_id)
    history = [StatusChange(status="new", changed_at=ticket.created_at), *ticket.history]
    if history[-1].status != ticket.status:
        history.append(StatusChange(status=ticket.status, changed_at=ctx.now))
    comments = sorted(
        (each for each in ctx.all(Comment) if each.ticket_id == ticket.id), key=lambda each: each.created_at
    )
    return {
        **ticket.json_fields(),
        "account": _account(ctx, ticket),
        "history": [each.model_dump(mode="json") for each in history],
        "comments": [each.json_fields("id", "author", "body", "public", "created_at") for each in comments],
    }


@service.write
def helpdesk_update_ticket(
    ctx: Context,
    ticket_id: Id,
    status: Status | None = None,
    priority: Priority | None = None,
    assignee: Email | None = None,
    group: Line | None = None,
    add_tags: Tags | None = None,
    remove_tags: Tags | None = None,
    clear: list[Annotated[Literal["assignee", "group"], AnyCase]] | None = None,
) -> Json:
    """Change the given fields of a ticket. Only a solved ticket can be closed, and closing is final."""
    ticket = _workable(ctx, ticket_id)
    check_staff(ctx, assignee)
    if status == "new" and ticket.status != "new":
        raise ToolError("A ticket cannot go back to new. Use open.")
    if status == "closed" and ticket.status != "solved":
        raise ToolError(f"{ticket.id} is {ticket.status}; only a solved ticket can be closed.")
    tags = amended(ticket.tags, add_tags, remove_tags)
    changes = edits(
        clear, status=status, priority=priority, assignee=assignee, group=_group(ctx, group), tags=tags
    )
    return _summary(ctx, ctx.update(ticket, **changes))


@service.write
def helpdesk_reply_ticket(ctx: Context, ticket_id: Id, body: Text) -> Json:
    """Send a public reply, which the requester receives. The ticket's status stays as it is."""
    return _comment(ctx, ticket_id, body, public=True)


@service.write
def helpdesk_add_note(ctx: Context, ticket_id: Id, body: Text) -> Json:
    """Add an internal note to a ticket, which the requester never sees."""
    return _comment(ctx, ticket_id, body, public=False)


@service.write
def helpdesk_merge_ticket(ctx: Context, ticket_id: Id, into_ticket_id: Id) -> Json:
    """Close a ticket as a duplicate of another, which stays as it is. It cannot be undone."""
    ticket, kept = _workable(ctx, ticket_id), _workable(ctx, into_ticket_id)
    if ticket.id == kept.id:
        raise ToolError("A ticket cannot be merged into itself.")
    return ctx.update(ticket, status="closed", merged_into=kept.id).json_fields("id", "status", "merged_into")


@service.read
def helpdesk_list_groups(ctx: Context, page: Page = 1) -> Json:
    """List the groups that tickets can be routed to, with their members, by name."""
    groups = sorted(ctx.all(Group), key=lambda each: each.name)
    return paged(groups, page, lambda each: each.json_fields("name", "members"))


@service.read
def helpdesk_search_articles(ctx: Context, query: Query = "", page: Page = 1) -> Json:
    """List or search the knowledge base, drafts and archived articles too, by title."""
    found = [each for each in ctx.all(Article) if found_in(query, each.title, each.body)]
    found.sort(key=lambda each: each.title)
    return paged(found, page, lambda each: each.json_fields("id", "title", "status", "updated_on"))


@service.read
def helpdesk_read_article(ctx: Context, article_id: Id) -> Json:
    """Read a knowledge-base article."""
    return ctx.get(Article, article_id).json_fields()


def _workable(ctx: Context, ticket_id: str) -> Ticket:
    require(ctx, "helpdesk_agent", "work on tickets")
    ticket = ctx.get(Ticket, ticket_id)
    if ticket.status == "closed":
        raise ToolError(f"{ticket.id} is closed and can no longer be changed.")
    return ticket


def _comment(ctx: Context, ticket_id: str, body: str, public: bool) -> Json:
    ticket = _workable(ctx, ticket_id)
    comment = ctx.create(
        Comment, ticket_id=ticket.id, author=ctx.user, body=body, public=public, created_at=ctx.now
    )
    return comment.json_fields()


def _group(ctx: Context, name: str | None) -> str | None:
    return one_of(name, (each.name for each in ctx.all(Group)), "group")


def _account(ctx: Context, ticket: Ticket) -> str | None:
    return ctx.get(Account, ticket.account_id).name if ticket.account_id else None


def _summary(ctx: Context, ticket: Ticket) -> Json:
    return {**ticket.json_fields(*_SUMMARY), "account": _account(ctx, ticket)}
