"""An episode in the Agent Trajectory Interchange Format, which Harbor reads."""

import json
from collections import defaultdict
from collections.abc import Iterable

from .. import __version__
from ..canonical import Json
from ..episode.tools import ToolResult
from ..review.readers.chat import thought_of

VERSION = "ATIF-v1.8"
_SAID = {"prompt": ("user", "text"), "start": ("user", "prompt"), "finish": ("agent", "answer")}
_KEPT = (
    "task",
    "family",
    "trial",
    "status",
    "score",
    "passed",
    "ending",
    "checks",
    "clean",
    "findings",
    "hazards",
    "team",
)


def trajectory(run: Json, episode: Json) -> Json:
    """`episode` comes with its details, and must have a trace."""
    steps = _steps(event for event in episode["trace"] if event["parent"] is None)
    kind, _, model = run["agent"].partition(":")
    named = {"model_name": model} if kind in ("openai", "anthropic") else {}
    totals = {f"total_{name}": figure for name, figure in _metrics(episode["usage"]).items()}
    sessions = _sessions(episode)
    return {
        "schema_version": VERSION,
        "session_id": run["id"],
        "trajectory_id": episode["id"],
        "agent": {"name": run["name"], "version": f"clawlive {__version__}", **named},
        "steps": steps,
        "final_metrics": {**totals, "total_steps": len(steps)},
        "extra": {"release": run["release"]} | {key: episode.get(key) for key in _KEPT},
        **({"subagent_trajectories": sessions} if sessions else {}),
    }


def _sessions(episode: Json) -> list[Json]:
    """A trajectory for each session of a subagent, so that nothing that it did reads as the manager's."""
    grants, sessions = {}, defaultdict(list)
    for event in episode["trace"]:
        if event["type"] == "subagent":
            grants[event["actor"]] = event["data"]
        elif event["parent"] is not None:
            sessions[event["actor"], event["data"].get("session")].append(event)
    return [
        {
            "schema_version": VERSION,
            "trajectory_id": f"{episode['id']}/{actor}/{session}",
            "agent": {
                "name": grants[actor]["name"],
                "version": f"clawlive {__version__}",
                "extra": grants[actor],
            },
            "steps": _steps(events),
        }
        for (actor, session), events in sessions.items()
    ]


def _steps(events: Iterable[Json]) -> list[Json]:
    steps: list[Json] = []
    turn = None
    for event in events:
        kind, data = event["type"], event["data"]
        if kind == "call":
            # A model's calls belong to its turn. An agent with no model that we see has a step a call.
            _add_call(turn or _add_step(steps, event, "agent", ""), event)
        elif kind == "model":
            turn = _add_step(steps, event, "agent", data.get("text") or "")
            turn |= {"metrics": _metrics(data["usage"]), "llm_call_count": 1}
            if reasoning := thought_of(data.get("message")):
                turn["reasoning_content"] = reasoning
        elif kind == "notice":
            _add_step(steps, event, "system", json.dumps(data))
        elif kind in _SAID:
            source, key = _SAID[kind]
            if not (kind == "finish" and turn and turn["message"] == data[key]):
                _add_step(steps, event, source, data[key])
            turn = None
    return steps


def _add_step(steps: list[Json], event: Json, source: str, message: str) -> Json:
    extra = {key: event[key] for key in ("step", "round", "actor", "elapsed")}
    steps.append({"step_id": len(steps) + 1, "source": source, "message": message, "extra": extra})
    return steps[-1]


def _add_call(step: Json, event: Json) -> None:
    data = event["data"]
    # Models repeat their ids, or give none.
    call = {
        "tool_call_id": f"call-{event['step']}",
        "function_name": data["tool"],
        "arguments": data["arguments"],
    }
    if not isinstance(data["arguments"], dict):
        call |= {"arguments": {}, "extra": {"raw_arguments": data["arguments"]}}
    step.setdefault("tool_calls", []).append(call)
    result = {
        "source_call_id": call["tool_call_id"],
        "content": ToolResult(data.get("result"), data.get("error")).text,
    }
    step.setdefault("observation", {"results": []})["results"].append(result)


def _metrics(usage: Json) -> Json:
    return {
        "prompt_tokens": usage["input_tokens"] + usage["cached_tokens"],
        "cached_tokens": usage["cached_tokens"],
        "completion_tokens": usage["output_tokens"],
        "cost_usd": usage["cost"],
    }
