"""What each released version left in `kept/VERSION/`. Those files never change.

`python -m tests.compatibility.kept` adds the installed version's.
"""

import json
import lzma
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from clawlive import __version__
from tests.compatibility import interfaces
from tests.support.clawhub_server import invented_ranking
from tests.support.installation import Installation, replaying
from tests.support.model_server import ModelServer

FOLDER = Path(__file__).parent / "kept"
VERSIONS = sorted(each.name for each in FOLDER.glob("*.*"))


def read(version, name):
    return json.loads(lzma.decompress((FOLDER / version / f"{name}.json.xz").read_bytes()))


def unpack(version, folder):
    with tarfile.open(FOLDER / version / "home.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Installation(folder / "home")


def ask(installation, command):
    """A command's answer, with nothing in it that depends on where the installation is."""
    answer = json.dumps(installation.json(*command))
    return json.loads(answer.replace(str(installation.home), "HOME"))


def keep(target, scratch):
    installation = Installation(scratch / "home")
    commands = _fill(installation, scratch)
    with installation.store() as store:
        documents = {"openapi": interfaces.routes(store)}
    documents |= {"commands": interfaces.commands(), "python": interfaces.python_names()}
    documents["answers"] = [{"command": each, "answer": ask(installation, each)} for each in commands]
    target.mkdir(parents=True)
    for name, document in documents.items():
        (target / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(document).encode()))
    # A template as a user's pack would hold it.
    installation.json("templates", "new", "kept", "--family", "support", "--pack", scratch / "new")
    shutil.copy(scratch / "new/support/kept.py", target / "template.txt")
    with closing(sqlite3.connect(installation.home / "clawlive.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with tarfile.open(target / "home.tar.xz", "w:xz") as archive:
        for name in ("clawlive.db", "store"):
            archive.add(installation.home / name, f"home/{name}")


def _fill(installation, scratch):
    """Store some of everything, and give the commands that read it."""
    (ranking := scratch / "ranking.json").write_text(json.dumps(invented_ranking()))
    installation.variables |= {"CLAWLIVE_REFRESH_TEMPLATES": "leave-backlog,memory-budget"}
    installation.variables |= {"CLAWLIVE_REFRESH_SIZE": "4", "CLAWLIVE_REFRESH_HAZARDS": "0.5"}
    installation.json("refresh", "--from", ranking, "--date", "2026-10-01")
    release = installation.release()
    runs = [installation.json("run", "--agent", "sloppy")]
    with ModelServer(replaying(release)) as model:
        installation.variables |= model.environment
        runs.append(installation.json("run", "--agent", "openai:scripted"))
    installation.json("release", "build", "--track", "team", "--size", 1, "--seed", 1, "--name", "team")
    runs.append(installation.json("run", "--agent", "least-privilege"))
    (scores := scratch / "scores.csv").write_text("task_id,category,model\na,hr,0.9\nb,hr,0.2\n")
    installation.json("scores", "import", scores, "--name", "imported")
    installation.json("keys", "create", "alice")
    commands = [["runs"], ["refreshes"], ["keys", "list"], ["signals", "show"], ["release", "list"]]
    commands += [["leaderboard", "--release", name] for name in (release.name, "team", "imported")]
    commands += [["release", "verify", name] for name in (release.name, "team")]
    for run in runs:
        commands += [["report", run["id"]], ["explain", run["episodes"][0]["id"]]]
    return commands


if __name__ == "__main__":
    if __version__ in VERSIONS:
        sys.exit(f"{__version__} is kept already, and what is kept never changes; raise the version first")
    with tempfile.TemporaryDirectory() as folder:
        keep(FOLDER / __version__, Path(folder))
