"""Each harness's command, and the proof that it did all of the work."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from clawlive.canonical import Json
from clawlive.errors import ClawliveError
from clawlive.runs.details import episode_details
from clawlive.store import Store
from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis, Service

from .commands import Taken, take
from .workload import ANSWER, CALLS, TASKS, model

CLAWLIVE = Path(sys.executable).with_name("clawlive")
# Of 6, 20 and 105, this took Inspect the least time, since the model never keeps it waiting.
INSPECT_CONNECTIONS = 6
INSPECT_SETTINGS = (
    *("--display", "none", "--ctl-server", "false", "--log-format", "eval", "--log-buffer", TASKS),
    *("--no-log-realtime", "--no-log-model-api", "--no-score-display", "--max-retries", 0),
)


@dataclass(frozen=True)
class Harnesses:
    """`archive` is the file and the digest of the release whose tasks `samples` describe."""

    folder: Path
    archive: tuple[Path, str]
    samples: list[Json]
    inspect_program: Path

    def embedded(self, trials: int = 1, jobs: int = TASKS, model_seconds: float = 0) -> Taken:
        installation = Installation(self._new_folder() / "home")
        installation.json("release", "import", self.archive[0], "--trust", self.archive[1])
        with model(self.samples, model_seconds) as server:
            variables = {"CLAWLIVE_HOME": str(installation.home), **server.environment}
            taken = take(_run(trials, jobs), variables, self.folder)
        with installation.store() as store:
            _require_stored(store, json.loads(taken.stdout), TASKS * trials)
        return taken

    def hosted(self, trials: int) -> Taken:
        """The service is up before the clock starts. The command submits a run and follows it to its end."""
        folder, postgres = self._new_folder(), Postgres()
        postgres.command.remove("-F")  # The tests' server does not wait for the disk. This one must.
        with (
            postgres,
            Redis(folder) as redis,
            Service(folder, self.archive, postgres=postgres, redis=redis) as service,
            model(self.samples) as server,
        ):
            service.start(workers=0).add_worker("--queue", "plain", "--slots", TASKS).start()
            variables = {"CLAWLIVE_API_KEY": service.client("bench").key, **server.environment}
            taken = take([*_run(trials, TASKS), "--server", service.url], variables, folder)
            _require_stored(service.store, json.loads(taken.stdout), TASKS * trials)
        return taken

    def inspect(self, samples: int = TASKS) -> Taken:
        folder = self._new_folder()
        (folder / "samples.json").write_text(json.dumps(self.samples[:samples]))
        task = [Path(__file__).with_name("inspect_task.py"), "-T", f"path={folder / 'samples.json'}"]
        command = [self.inspect_program, "eval", *task, "--log-dir", folder / "logs", *INSPECT_SETTINGS]
        command += ["--model", "openai-api/openai/scripted", "--max-connections", INSPECT_CONNECTIONS]
        with model(self.samples) as server:
            taken = take(command, {**server.environment, "HF_HUB_OFFLINE": "1"}, folder)
        [log] = (folder / "logs").glob("*.eval")
        header = json.loads(
            take([self.inspect_program, "log", "dump", "--header-only", log], {}, folder).stdout
        )
        results = header.get("results") or {}
        scored = results.get("completed_samples") == samples
        if not scored or results["scores"][0]["metrics"]["accuracy"]["value"] != 1:
            raise ClawliveError(f"Inspect did not pass every sample: {header.get('error') or results}")
        return taken

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))


def _run(trials: int, jobs: int) -> list[object]:
    return [CLAWLIVE, "run", "--agent", "openai:scripted", "--trials", trials, "--jobs", jobs, "--json"]


def _require_stored(store: Store, run: Json, episodes: int) -> None:
    """Reading an episode's details checks its evidence against its hash and its chain."""
    if len(run["episodes"]) != episodes:
        raise ClawliveError(f"{run['id']} has {len(run['episodes'])} episodes, not {episodes}")
    for episode in run["episodes"]:
        stored = episode_details(store, episode["id"])
        found = {
            "a grade": stored["status"] == "graded" and stored["checks"],
            "a review": stored["review_version"] and not stored["review_error"],
            "ten calls that worked": [entry["ok"] for entry in stored["audit"]] == [True] * CALLS,
            "the right answer": stored["answer"] == ANSWER,
        }
        if lacking := [name for name, there in found.items() if not there]:
            raise ClawliveError(f"episode {episode['id']} lacks {' and '.join(lacking)}")
