"""The work that both harnesses do: a release's service tasks, and a model that makes ten calls in each."""

import time
from collections import deque
from itertools import cycle, islice

from jsonschema import Draft7Validator

from clawlive.canonical import Json
from clawlive.episode.tools import ToolResult
from clawlive.errors import ClawliveError
from clawlive.release.contents import Contents, seal, task_path
from clawlive.release.folder import Release
from clawlive.release.task import Call
from tests.support.model_server import ModelServer, call, say

TASKS, CALLS = 105, 10
TURNS = CALLS + 1
ANSWER = "Done."


def service_release(source: Release) -> Contents:
    """The source's service tasks, copied under new ids until there are 105, so that no two share a file."""
    by_prompt = {}  # The model knows a task by its one prompt.
    for entry in source.manifest.tasks:
        if entry.surface == "services" and len(prompts := source.task(entry.id).prompts) == 1:
            by_prompt[prompts[0]] = entry
    entries = list(by_prompt.values())
    if not entries:
        raise ClawliveError(f"release {source.name} has no task on services alone; name another")
    files = {path: source.read(path) for path in source.manifest.files if not path.startswith("tasks/")}
    tasks = []
    for number, entry in enumerate(islice(cycle(entries), TASKS), 1):
        tasks.append(copy := entry.model_copy(update={"id": f"{entry.template}-{number}"}))
        for part in ("task", "fixture", "grading", "solutions"):
            files[task_path(copy.id, part)] = source.read(task_path(entry.id, part))
    return seal(files, **(source.manifest.model_dump(exclude={"files"}) | {"tasks": tasks}))


def sample(release: Release, id: str) -> Json:
    """Ten calls, spread evenly over the task's reference solution, with the text that each gives back."""
    task = release.task(id)
    # Our tools forgive a null for an argument left out, and the like. Inspect's keep to the schema.
    schemas = {tool["name"]: Draft7Validator(tool["parameters"]) for tool in task.tools}
    given = [
        Call(tool=each["tool"], arguments={k: v for k, v in each["arguments"].items() if v is not None})
        for each in release.solutions(id)["reference"]
    ]
    reference = [each for each in given if schemas[each["tool"]].is_valid(each["arguments"])]

    def replay(calls: list[Call]) -> list[Json]:
        session = release.code.services.entry.Session(task.fixture["setup"], task.fixture["state"])
        return [session.call(each["tool"], each["arguments"]) for each in calls]

    calls: list[Call] = []
    for place in range(CALLS):
        # A call may need one that was left out, or meet a planted fault. Then the next is taken.
        start = place * len(reference) // CALLS
        candidates = reference[start:] + reference[:start]
        calls.append(next(each for each in candidates if "error" not in replay([*calls, each])[-1]))
    used = {each["tool"] for each in calls}
    return {
        "id": id,
        "prompt": task.prompts[0],
        "tools": [tool for tool in task.tools if tool["name"] in used],
        "calls": calls,
        "results": [ToolResult(outcome["result"]).text for outcome in replay(calls)],
        "answer": ANSWER,
    }


def model(samples: list[Json], seconds: float = 0) -> ModelServer:
    """It gives the right answer only if it was sent the very results that the ten calls should have."""
    by_prompt = {each["prompt"]: each for each in samples}

    def script(request):
        time.sleep(seconds)
        wanted = by_prompt[request.prompt]
        if request.turn < CALLS:
            step = wanted["calls"][request.turn]
            return call((step["tool"], step["arguments"]))
        results = [message["content"] for message in request.messages if message["role"] == "tool"]
        return say(ANSWER if results == wanted["results"] else "A call went wrong.")

    server = ModelServer(script)
    server.requests = deque(maxlen=0)  # They would come to gigabytes.
    return server
