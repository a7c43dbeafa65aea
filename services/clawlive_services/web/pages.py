"""Searching and reading."""

import math
import re
from typing import Annotated

from pydantic import Field

from ..kit import Context, Json, Page, ToolError, about, folded, paged, preview
from ..kit.values import Line
from .records import Form, WebPage, service

Words = Annotated[str, Field(max_length=500, description='Keywords. A "quoted phrase" must occur.')]


@service.read
def web_search_pages(
    ctx: Context,
    query: Words = "",
    site: Annotated[Line | None, about("Only this domain, like news.example.")] = None,
    page: Page = 1,
) -> Json:
    """Search the web, best match first. Rank says nothing of truth or age, a snippet is only the start of
    a page, and some pages can be reached only by following links."""
    if operator := re.search(r"\bsite:(\S+)", query):
        site, query = operator[1], query.replace(operator[0], "")
    query = folded(query)
    pages = [each for each in ctx.all(WebPage) if each.indexed and (not site or _on(each, site))]
    texts = {each.id: folded(f"{each.url} {each.title} {each.text}") for each in pages}
    words = dict.fromkeys(re.findall(r"\w+", query))
    scores = dict.fromkeys(texts, 0.0 if words else 1.0)
    for word in words:
        holders = [each for each in pages if word in texts[each.id]]
        for each in holders:
            # A rare word says more than a common one, and one in the title more again.
            scores[each.id] += math.log(1 + len(pages) / len(holders)) * (1 + (word in each.title.casefold()))
    phrases = re.findall(r'"([^"]+)"', query)
    found = [each for each in pages if scores[each.id] and all(part in texts[each.id] for part in phrases)]
    found.sort(key=lambda each: -round(scores[each.id], 6))
    return paged(found, page, lambda each: {**_heading(each), "snippet": preview(each.text)})


@service.read
def web_read_page(ctx: Context, url: Line) -> Json:
    """Read a page as Markdown, with its links and the ids of the forms on it."""
    wanted = _plain(url)
    for page in ctx.all(WebPage):
        if _plain(page.url) == wanted:
            forms = [each.json_fields("id", "title") for each in ctx.all(Form) if each.url == page.url]
            return {**_heading(page), "text": page.text, "forms": forms}
    raise ToolError(f"404: there is no page at {url}. Follow a link, or search.")


def _plain(url: str) -> str:
    """Without what makes no other page: the scheme, www, a fragment, a last slash and letter case."""
    address = url.casefold().removeprefix("https://").removeprefix("http://").removeprefix("www.")
    return address.partition("#")[0].rstrip("/")


def _on(page: WebPage, site: str) -> bool:
    host, wanted = (_plain(each).partition("/")[0] for each in (page.url, site))
    return f".{host}".endswith(f".{wanted}")


def _heading(page: WebPage) -> Json:
    return page.json_fields("url", "title", "published")
