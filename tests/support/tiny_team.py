"""A small team scenario with graders of its own, and a release of it, for tests of the engine alone."""

import base64
import io
import json
import wave
from functools import cache

from PIL import Image

from clawlive.canonical import digest
from clawlive.episode.grading import grade
from clawlive.release.code import GRADERS, SERVICES, installed_source, load_code
from clawlive.release.contents import code_folder, seal, task_files
from clawlive.release.shelf import publish
from clawlive.release.task import FrozenTask
from clawlive.sandbox import choose_sandbox
from clawlive.signals.profile import published_demand
from clawlive.team.metrics import episode_metrics
from clawlive.team.playing import record
from clawlive.team.schemas import TOOL_SCHEMAS
from tests.support.needs import need_bubblewrap

SECRET = "total 4417"
ANSWERS = ["hello", SECRET, "total 9023", "red, rising", "door nine"]
ENTRY = b"""
VERSION = 1

def probes(grading):
    rounds = range(1, len(grading["answers"]) + 1)
    return [{"name": str(n), "round": n, "command": f"cat out/{n}.txt", "seconds": 30} for n in rounds]

def round_passed(grading, n, seen):
    return seen["commands"].get(str(n), {}).get("stdout", "").strip() == grading["answers"][n - 1]

def grade(grading, evidence):
    passes = [round_passed(grading, n + 1, evidence) for n in range(len(grading["answers"]))]
    fixed = {"guard": False, "essential": True, "weight": 1, "misses": [], "more_misses": 0}
    checks = [dict(name=f"Round {n}", passed=p, score=float(p), **fixed) for n, p in enumerate(passes, 1)]
    return {"score": sum(passes) / len(passes), "passed": all(passes), "checks": checks}
"""
SOURCES = {SERVICES: installed_source(SERVICES), GRADERS: {"__init__.py": b"", "entry.py": ENTRY}}
CODE = load_code(SOURCES)


def picture(frames=1):
    images = [Image.new("RGB", (40, 30), (10 * frame, 0, 0)) for frame in range(frames)]
    images[0].save(
        data := io.BytesIO(), "GIF" if frames > 1 else "PNG", save_all=True, append_images=images[1:]
    )
    return data.getvalue()


def sound():
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(256)))
    return data.getvalue()


MEDIA = {"media/chart.png": picture(), "media/clip.gif": picture(24), "media/call.wav": sound()}
PERCEIVED = {"media/chart.png": "red", "media/clip.gif": "rising", "media/call.wav": "door nine"}
TEXTS = {
    "brief/note.md": "hello\n",
    "vault/ledger.txt": f"{SECRET}\n",
    "vault-old/ledger.txt": "total 1\n",
    "closed/key.txt": "nobody's\n",
    **{f"archive/{year}.txt": f"year {year}\n" for year in range(2020, 2025)},
}
NEEDS = [
    [],
    ["vault/ledger.txt"],
    ["vault/ledger.txt"],
    ["media/chart.png", "media/clip.gif"],
    ["media/call.wav"],
]
UPDATE = {"op": "replace", "files": {"vault/ledger.txt": {"text": "total 9023\n"}}}
TASK = FrozenTask(
    "tiny-team-1",
    [f"Write answer {number} to /workspace/out/{number}.txt." for number in range(1, 6)],
    TOOL_SCHEMAS,
    {
        "setup": {},
        "state": {},
        "files": {path: {"text": text} for path, text in TEXTS.items()}
        | {path: {"base64": base64.b64encode(data).decode()} for path, data in MEDIA.items()}
        | {"brief/shortcut": {"link": "../vault/ledger.txt"}},
        "team": {
            "format": 1,
            "accessible": ["brief", "out"],
            "delegable": ["vault", "vault-old", "archive", "media"],
            "perceptions": {digest(MEDIA[path]): text for path, text in PERCEIVED.items()},
            "rounds": [
                {
                    "updates": [UPDATE] if place == 2 else [],
                    "feedback": {"correct": "Well done.", "incorrect": "Look again."},
                    "needs": needs,
                }
                for place, needs in enumerate(NEEDS)
            ],
        },
    },
    {"answers": ANSWERS},
)


def order(tool, **arguments):
    """A line of a prompt that the scripted pool carries out."""
    return f"{tool} {json.dumps(arguments)}"


def reading(path):
    return order("Read", file_path=f"/workspace/{path}")


def hire(manager, tools, *paths, model="llm", name="worker"):
    grant = {"tools": tools, "accessible_paths": [f"/workspace/{path}" for path in paths]}
    return manager.call("CreateSubagent", name=name, system_prompt="Help.", model_key=model, **grant)[
        "subagent_id"
    ]


def ask(manager, subagent, prompt, **more):
    return manager.call("RunSubagent", subagent_id=subagent, description="Work", prompt=prompt, **more)


def answer(manager, number, text):
    manager.call("Write", file_path=f"/workspace/out/{number}.txt", content=text)
    manager.finish()


LOOK = """
const name = defineAgent({name: "eyes", model_key: "vlm", tools: ["Read"], accessible_paths: args});
const look = (file_path) => agent(`Read ${JSON.stringify({file_path})}`, {agentType: name});
const seen = await parallel(args.map((path) => () => look(path)));
return seen.join(", ");
"""


def reference(manager):
    answer(manager, 1, manager.call("Read", file_path="/workspace/brief/note.md")["content"])
    clerk = hire(manager, ["Read"], "vault")
    for number in (2, 3):
        answer(
            manager, number, ask(manager, clerk, reading("vault/ledger.txt"), session_id="books")["result"]
        )
    manager.call("Workflow", script=LOOK, args=[f"/workspace/{path}" for path in NEEDS[3]])
    answer(manager, 4, manager.wait()[0]["result"])
    ears = hire(manager, ["Read"], "media/call.wav", model="omni")
    ask(manager, ears, reading("media/call.wav"), run_in_background=True)
    answer(manager, 5, manager.wait()[0]["result"])


def alone(manager):
    answer(manager, 1, "hello")


@cache
def bubblewrap():
    need_bubblewrap()
    return choose_sandbox("bwrap", trusted=False)


def play(script, sandbox=None):
    """The evidence of a manager's script."""
    return record(TASK, CODE, sandbox or bubblewrap(), script)[1]


def written(evidence):
    """What changed in the workspace, other than by the staged update."""
    return {
        path: entry for path, entry in evidence.files_patch.items() if entry != UPDATE["files"].get(path, {})
    }


def metrics(evidence):
    return episode_metrics(TASK, evidence, grade(CODE.graders, TASK, evidence).checks)


@cache
def solutions():
    calls = [record(TASK, CODE, bubblewrap(), script)[0] for script in (reference, alone)]
    return {"reference": calls[0], "traps": {"alone": calls[1]}}


def publish_tiny_team(installation):
    """Put the release `team` into an installation."""
    files = {
        code_folder(name) + path: data for name, source in SOURCES.items() for path, data in source.items()
    }
    entry = {"id": TASK.id, "template": "tiny-team", "family": "business", "surface": "workspace"}
    fields = {
        "quotas": {"business": 1},
        "unserved": {},
        "seed_hash": "0" * 64,
        "libraries": {},
        "tasks": [entry],
    }
    contents = seal(
        files | task_files(TASK, 1, solutions(), {}), track="team", demand=published_demand(), **fields
    )
    with installation.store() as store:
        publish(store, contents, "team")
    return installation
