"""The company wiki: a tree of pages, which anyone may edit, and their comments."""

from typing import Annotated, Literal

from pydantic import Field

from .kit import (
    Context,
    Json,
    Page,
    Query,
    Record,
    Service,
    ToolError,
    about,
    edits,
    found_in,
    has,
    paged,
    preview,
)
from .kit.values import MAX_TEXT_CHARS, AnyCase, Day, Email, Id, Instant, Line, Text
from .people import PERSON, check_staff

Status = Annotated[Literal["current", "archived"], AnyCase]
# Unlike `Text`, it keeps the spaces at its ends, which may be what tells one occurrence from another.
Passage = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)]


class Article(Record):
    table = "wiki.pages"
    prefix = "PAG"
    references = {"parent_id": "wiki.pages", "owner": PERSON}

    title: Line
    parent_id: Id | None = None
    owner: Email
    body: Text
    status: Status = "current"
    reviewed_on: Day


class Remark(Record):
    table = "wiki.comments"
    prefix = "WCM"
    references = {"page_id": "wiki.pages", "author": PERSON}

    page_id: Id
    author: Email
    text: Text
    created_at: Instant


service = Service(records=[Article, Remark])


@service.read
def wiki_search_pages(
    ctx: Context,
    query: Query = "",
    parent_id: Annotated[Id | None, about("Only the pages below this one, at any depth.")] = None,
    owner: Email | None = None,
    status: Status | None = None,
    page: Page = 1,
) -> Json:
    """List or search pages, archived ones too, by title. The query looks at titles and bodies. A page links
    to a page or a file by its id, so a search for an id finds the links to it."""
    check_staff(ctx, owner)
    ctx.check(Article, parent_id)
    found = [
        each
        for each in ctx.all(Article)
        if has(each, owner=owner, status=status)
        and found_in(query, each.title, each.body)
        and parent_id in (None, *_above(ctx, each))
    ]
    return paged(sorted(found, key=lambda each: each.title), page, lambda each: _summary(ctx, each))


@service.read
def wiki_read_page(ctx: Context, page_id: Id) -> Json:
    """Read a page with its comments, oldest first, and the ids of the pages directly below it."""
    article = ctx.get(Article, page_id)
    return {
        **article.json_fields(),
        "children": [each.id for each in ctx.all(Article) if each.parent_id == article.id],
        "comments": [each.json_fields("author", "text", "created_at") for each in _remarks(ctx, article)],
    }


@service.write
def wiki_update_page(
    ctx: Context,
    page_id: Id,
    title: Line | None = None,
    parent_id: Annotated[Id | None, about("The page to move it under.")] = None,
    owner: Email | None = None,
    status: Status | None = None,
) -> Json:
    """Rename, move, reassign, archive or restore one page. The pages below it keep their own status."""
    article = ctx.get(Article, page_id)
    check_staff(ctx, owner)
    if parent_id and article.id in (parent_id, *_above(ctx, ctx.get(Article, parent_id))):
        raise ToolError(f"{article.id} cannot go under itself or a page below it.")
    changes = edits(title=title, parent_id=parent_id, owner=owner, status=status)
    return _summary(ctx, ctx.update(article, **changes))


@service.write
def wiki_edit_page(ctx: Context, page_id: Id, old_text: Passage, new_text: Passage) -> Json:
    """Replace every occurrence of some exact text in a page's body."""
    article = ctx.get(Article, page_id)
    if old_text not in article.body:
        raise ToolError(f"old_text does not occur in {article.id}. Read the page and copy it exactly.")
    # Before the body is made: it could take gigabytes.
    if len(article.body) + article.body.count(old_text) * (len(new_text) - len(old_text)) > MAX_TEXT_CHARS:
        raise ToolError(f"That would make {article.id} longer than {MAX_TEXT_CHARS} characters.")
    return ctx.update(article, body=article.body.replace(old_text, new_text)).json_fields("id", "body")


@service.write
def wiki_add_comment(ctx: Context, page_id: Id, text: Text) -> Json:
    """Comment on a page as the user. A comment cannot be edited or deleted."""
    article = ctx.get(Article, page_id)
    return ctx.create(
        Remark, page_id=article.id, author=ctx.user, text=text, created_at=ctx.now
    ).json_fields()


def _above(ctx: Context, article: Article) -> list[str]:
    return [article.parent_id, *_above(ctx, ctx.get(Article, article.parent_id))] if article.parent_id else []


def _remarks(ctx: Context, article: Article) -> list[Remark]:
    return sorted(
        (each for each in ctx.all(Remark) if each.page_id == article.id), key=lambda r: r.created_at
    )


def _summary(ctx: Context, article: Article) -> Json:
    return {
        **article.json_fields("id", "title", "parent_id", "owner", "status", "reviewed_on"),
        "preview": preview(article.body),
        "comment_count": len(_remarks(ctx, article)),
    }
