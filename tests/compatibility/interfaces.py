"""What a program can depend on, as plain JSON, and how a later description can break an earlier one."""

import inspect
from dataclasses import is_dataclass
from random import Random
from typing import Literal, get_args, get_origin

from starlette.testclient import TestClient
from typer.main import get_command

import clawlive_graders
from clawlive_api.app import create_app
from clawlive_cli.main import app
from clawlive_fixtures import authoring
from clawlive_fixtures.world import World

# Only the team track's own scenarios use these.
PRIVATE = {"Probe", "Round"}
WORLD_HELPERS = [
    "names",
    "staff",
    "mail",
    "calendar",
    "chat",
    "contacts",
    "hr",
    "crm",
    "helpdesk",
    "ledger",
    "projects",
]


def routes(store):
    return TestClient(create_app(store, None)).get("/openapi.json").json()


def commands(command=None, words=()):
    """For each command, how it is given each of its values."""
    command = command or get_command(app)
    if hasattr(command, "commands"):
        groups = (commands(each, (*words, name)) for name, each in sorted(command.commands.items()))
        return {name: found for group in groups for name, found in group.items()}
    positional = [each for each in command.params if each.param_type_name == "argument"]
    found = {}
    for each in command.params:
        names = (
            [f"argument {positional.index(each) + 1}"]
            if each in positional
            else each.opts + each.secondary_opts
        )
        described = {"required": each.required, "choices": _choices(each.type_descriptor.annotation)}
        found |= dict.fromkeys(names, described)
    return {" ".join(words): found}


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for each in get_args(annotation) for choice in _choices(each)]


def python_names():
    """For each public function, class and method, how it is given each of its arguments."""
    values = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (authoring, clawlive_graders)
        for name in module.__all__
        if name not in PRIVATE
    }
    world = World(Random(1))
    holders = {"Desk": authoring.Desk, "World": World}
    holders |= {f"World.{name}": type(getattr(world, name)) for name in WORLD_HELPERS}
    for holder, kind in holders.items():
        methods = inspect.getmembers(kind, inspect.isfunction)
        values |= {f"{holder}.{name}": method for name, method in methods if not name.startswith("_")}
    return {name: _parameters(value) for name, value in values.items()}


def _parameters(value):
    if fields := getattr(value, "model_fields", None):
        return {name: {"required": each.is_required(), "choices": []} for name, each in fields.items()}
    if not inspect.isfunction(value) and not is_dataclass(value):
        return {}
    found = {}
    for place, each in enumerate(inspect.signature(value).parameters.values(), 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found[each.kind.description] = {"required": False, "choices": []}
        else:
            found[each.name] = {"required": each.default is each.empty, "choices": []}
            if each.kind != each.KEYWORD_ONLY:
                found[f"{each.name} in place {place}"] = found[each.name]
    return found


def broken_calls(old, new):
    """For what `commands` or `python_names` gave then and gives now."""
    for name, values in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from (f"{name} no longer takes {value}" for value in values if value not in new[name])
        for value, now in new[name].items():
            then = values.get(value, {"required": False, "choices": now["choices"]})
            if now["required"] and not then["required"]:
                yield f"{name} now requires {value}"
            if now["choices"] and not (then["choices"] and set(then["choices"]) <= set(now["choices"])):
                yield f"{name} takes fewer choices for {value}"


def broken_routes(old, new):
    before, after = _operations(old), _operations(new)
    for route, (took, gave) in before.items():
        if route not in after:
            yield f"{route} is gone"
            continue
        takes, gives = after[route]
        for field, then in took.items():
            if field not in takes or not _within(then["types"], takes[field]["types"]):
                yield f"{route} no longer takes all that it did as {field}"
        for field, now in takes.items():
            parent = field.rpartition(".")[0]
            if now["required"] and not took.get(field, {}).get("required") and (parent in took or not parent):
                yield f"{route} now requires {field}"
        for field, then in gave.items():
            if field not in gives or then["required"] > gives[field]["required"]:
                yield f"{route} no longer gives {field}"
            elif not _within(_kinds(gives[field]["types"]), _kinds(then["types"])):
                yield f"{route} gives another type as {field}"


def _within(types, others):
    return "any" in others or all(each in others or each.partition("=")[0] in others for each in types)


def _kinds(types):
    """An answer may gain a new word, such as another ending."""
    return {each.partition("=")[0] for each in types}


def _operations(document):
    found = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            takes, gives = {}, {}
            for each in operation.get("parameters", []):
                _fields(document, each["schema"], f"{each['in']}:{each['name']}", each.get("required"), takes)
            body = operation.get("requestBody", {})
            for media, content in body.get("content", {}).items():
                _fields(document, content.get("schema", {}), media, body.get("required"), takes)
            for status, response in operation["responses"].items():
                for media, content in response.get("content", {}).items():
                    _fields(document, content.get("schema", {}), f"{status} {media}", True, gives)
            found[f"{method.upper()} {path}"] = takes, gives
    return found


def _fields(document, schema, path, required, found, above=()):
    """Flatten a schema into `found`: each field's types, and whether it is always there."""
    field = found.setdefault(path, {"types": set(), "required": bool(required)})
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in above:
            _fields(document, document["components"]["schemas"][name], path, required, found, (*above, name))
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            _fields(document, choice, path, required, found, above)
    else:
        kind = schema.get("type", "any")
        words = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
        field["types"] |= {f"{kind}={word}" for word in words} or {kind}
        for name, child in schema.get("properties", {}).items():
            _fields(document, child, f"{path}.{name}", name in schema.get("required", []), found, above)
        for child in (schema.get("items"), schema.get("additionalProperties")):
            if isinstance(child, dict):
                _fields(document, child, f"{path}.*", False, found, above)


def lost(then, now, place="the answer"):
    """Where a JSON answer no longer holds what it did. New fields are no loss."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            yield from (
                lost(value, now[name], f"{place}.{name}") if name in now else [f"{place}.{name} is gone"]
            )
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from lost(*pair, f"{place}[{index}]")
    elif isinstance(then, float) and isinstance(now, int | float) and abs(then - now) < 1e-9:
        return
    elif then != now:
        yield f"{place} was {str(then)[:200]} and is {str(now)[:200]}"
