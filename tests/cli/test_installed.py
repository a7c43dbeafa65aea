"""clawlive as a user gets it: installed from a wheel or a git URL, and run outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import httpx
import pytest

from tests.support.needs import REPOSITORY, need
from tests.support.servers import Process, free_port

PIP = "--quiet", "--disable-pip-version-check"


class Installed:
    def __init__(self, folder):
        self.folder, self.program = folder, folder / "venv/bin/clawlive"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        self.pip("wheel", "--no-deps", "--wheel-dir", folder, REPOSITORY)
        [self.wheel] = folder.glob("*.whl")
        self.pip("install", "--no-compile", "--constraint", REPOSITORY / "constraints.txt", self.wheel)

    def pip(self, *arguments):
        subprocess.run([self.folder / "venv/bin/pip", *PIP, *arguments], check=True)

    def options(self, home):
        own = {"CLAWLIVE_HOME": str(self.folder / home), "CLAWLIVE_PUBLIC_RELEASES": ""}
        return {"cwd": self.folder, "env": os.environ | own}

    def run(self, home, *arguments):
        done = subprocess.run(
            [self.program, *arguments], capture_output=True, text=True, **self.options(home)
        )
        assert done.returncode == 0, done.stderr
        return done

    def check_serving(self, home):
        port, log = free_port(), self.folder / f"{home}.log"
        command = [self.program, "serve", "--port", port]
        with (
            Process(command, log, lambda: "Serving" in log.read_text(), **self.options(home)),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as client,
        ):
            releases = client.get("/v1/releases").json()["items"]
            assert {each["track"]: each["size"] for each in releases} == {"workflow": 105, "team": 12}
            assert client.get("/v1/signals").json()["published_profile"] is True
            page = client.get("/").text
            assert "answers are public" in page
            files = re.findall(r'"(/static/[^"]+)"', page)
            assert files
            for path in ("/readyz", "/demand", "/releases", "/submit", "/docs", *files):
                assert client.get(path).status_code == 200, path


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    need(shutil.which("git") and (REPOSITORY / ".git").exists(), "this is not a git checkout")
    return Installed(tmp_path_factory.mktemp("installed"))


def test_the_wheel_holds_every_file_of_the_packages_and_of_releases(installed):
    git = ["git", "ls-files", "*/clawlive*/*", "releases"]
    tracked = subprocess.run(git, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout.split()
    places = {
        path.replace("releases/", "clawlive/published/")
        if path.startswith("releases/")
        else path.partition("/")[2]
        for path in tracked
    }
    assert {"clawlive/published/index.json", "clawlive/store/__init__.py"} <= places
    with zipfile.ZipFile(installed.wheel) as wheel:
        assert places - set(wheel.namelist()) == set()


def test_the_demo_works_with_no_sandbox(installed):
    demo = installed.run("demo", "demo", "--sandbox", "none")
    assert "published demand profile" in demo.stderr
    assert "install bubblewrap or Docker" in demo.stderr
    for words in ("scripted baselines", "cross-system", "One failed episode", "MISSED", "clawlive serve"):
        assert words in demo.stdout
    runs = json.loads(installed.run("demo", "runs", "--json").stdout)
    rates = {run["agent"]: run["pass_rate"] for run in runs}
    assert rates["oracle"] == 1 > rates["sloppy"] > rates["idle"] == 0
    assert rates["least-privilege"] == rates["grant-everything"] == 1


def test_it_serves_the_published_releases(installed):
    installed.check_serving("from-wheel")


def test_it_does_so_from_a_git_url_too(installed):
    installed.pip("uninstall", "--yes", "clawlive")
    installed.pip("install", "--no-deps", "--no-compile", f"git+{REPOSITORY.as_uri()}")
    installed.check_serving("from-git")
    run = json.loads(installed.run("from-git", "run", "--agent", "oracle", "--family", "hr", "--json").stdout)
    assert run["passed"] == run["planned"] > 0
