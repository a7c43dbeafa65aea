"""The same work as a task of Inspect AI. It runs in Inspect's environment, so it imports nothing of ours.

Its tools have the schemas of ours, and hand back recorded results. A sample is offered only those that
it calls, and is scored by its last message.
"""

import json
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef, ToolParams


def recorded_tool(schema, results):
    async def execute(**arguments: Any) -> str:
        return next(results)

    parameters = ToolParams.model_validate(schema["parameters"])
    for name, parameter in parameters.properties.items():
        parameter.description = parameter.description or name  # Inspect demands one.
    return ToolDef(execute, schema["name"], schema["description"], parameters, max_output=0).as_tool()


@solver
def with_recorded_tools(path):
    samples = {each["id"]: each for each in json.loads(Path(path).read_text())}

    async def solve(state, generate):
        sample = samples[state.sample_id]
        results = iter(sample["results"])
        state.tools = [recorded_tool(schema, results) for schema in sample["tools"]]
        return await generate(state)

    return solve


@task
def ten_calls(path):
    samples = json.loads(Path(path).read_text())
    dataset = [Sample(each["prompt"], target=each["answer"], id=each["id"]) for each in samples]
    return Task(dataset, solver=with_recorded_tools(path), scorer=match("exact"))
