"""The OpenAPI document as a page at /docs.

FastAPI's own page runs a script from another host, which would share the dashboard's origin and its
sign-in, and is blank with no internet. This one has no script and loads nothing.
"""

import json
import re
from collections.abc import Iterable, Iterator
from html import escape

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from clawlive.canonical import Json

router = APIRouter(include_in_schema=False)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>The REST API · clawlive</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h3 { margin: 2.5rem 0 0; font-family: monospace } nav { columns: 26rem } nav a { display: block }
table { border-collapse: collapse; width: 100% } pre { white-space: pre-wrap; overflow-wrap: anywhere }
td { border-top: 1px solid #8884; padding: .3rem 1rem .3rem 0; vertical-align: top }
td:not(:last-child) { width: 28% }
</style>"""


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    page = "\n".join(_page(request.app.openapi()))
    return HTMLResponse(page, headers={"content-security-policy": _POLICY})


def _page(document: Json) -> Iterator[str]:
    routes = {
        f"{method.upper()} {path}": route
        for path, methods in document["paths"].items()
        for method, route in methods.items()
    }
    yield f"{_HEAD}<h1>The REST API</h1><p>{_prose(document['info']['summary'])}"
    yield "<p>Writes need <code>Authorization: Bearer KEY</code>. A refusal is an RFC 9457 problem."
    yield 'The limits of each field are in <a href="/openapi.json">openapi.json</a>.<h2>Routes</h2><nav>'
    yield from (f'<a href="#{route["operationId"]}">{escape(name)}</a>' for name, route in routes.items())
    yield "</nav>"
    for name, route in routes.items():
        yield f'<h3 id="{route["operationId"]}">{escape(name)}</h3><p>{_prose(route.get("description", ""))}'
        yield from _route(route)
    yield "<h2>Objects</h2>"
    for name, schema in document["components"]["schemas"].items():
        yield f'<h3 id="{name}">{name}</h3><p>{_prose(schema.get("description", ""))}'
        required = schema.get("required", ())
        yield _table(_field(key, each, key in required) for key, each in schema.get("properties", {}).items())


def _route(route: Json) -> Iterator[str]:
    body = route.get("requestBody", {}).get("content", {}).get("application/json", {})
    rows = [
        _field(each["name"], each["schema"], each["required"], f" in the {each['in']}")
        for each in route.get("parameters", ())
    ]
    if body:
        rows.append(("Takes", _kind(body["schema"]), ""))
    for status, response in route["responses"].items():
        if status.startswith("2"):
            kinds = (
                _kind(each["schema"]) if each.get("schema") else escape(media)
                for media, each in response.get("content", {}).items()
            )
            rows.append((f"Answers {status}", " or ".join(kinds), ""))
    yield _table(rows)
    for example in body.get("examples", {}).values():
        yield f"<p>{_prose(example['summary'])}:<pre>{escape(json.dumps(example['value']))}</pre>"


def _field(name: str, schema: Json, required: bool, place: str = "") -> tuple[str, str, str]:
    default = f", {escape(json.dumps(schema['default']))} unless given" if "default" in schema else ""
    kind = _kind(schema) + (", required" if required else default)
    return f"<code>{escape(name)}</code>{place}", kind, _prose(schema.get("description", ""))


def _kind(schema: Json) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(escape(json.dumps(each)) for each in schema.get("enum") or [schema["const"]])
    for key, whole in (("items", "list"), ("additionalProperties", "map")):
        if isinstance(schema.get(key), dict):
            return f"{whole} of ({_kind(schema[key])})"
    return str(schema.get("type", "anything"))


def _table(rows: Iterable[tuple[str, str, str]]) -> str:
    return "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows) + "</table>"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
