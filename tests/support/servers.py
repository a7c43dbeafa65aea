"""Real servers on free loopback ports: PostgreSQL, Redis, S3, `clawlive serve` and its workers.

Import the fixtures that you need into a conftest.py. `postgres`, `redis` and `s3` last the session.

    def test_it(tmp_path, small_archive):
        with Service(tmp_path, small_archive) as service:              # SQLite and the embedded executor
            service.start()
            run = service.client("alice").post("/v1/runs", json=...).json()

`Service(tmp_path, small_archive, postgres=postgres, redis=redis, s3=s3)` is the hosted one; any of the three
works alone. `service.installation` runs commands on the same database, and `service.url` is its address.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.installation import COMMAND, Installation, wait_until
from tests.support.needs import need, need_program, not_installed


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A server that can be stopped and started again. All that it prints is kept in `log`."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, ready, **options):
        self.command, self.log, self.ready, self.options = list(map(str, command)), log, ready, options
        self.process = None

    def start(self, wait=True):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        return self.wait() if wait else self

    def wait(self):
        wait_until(lambda: not self.alive or self.ready(), 600)
        assert self.alive, self.log.read_text()[-3000:]
        return self

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self, number=None):
        """Give its exit status."""
        if self.alive:
            self.signal(number or self.stop_signal)
        return self.process and self.process.wait(120)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Postgres(Process):
    stop_signal = signal.SIGINT

    def __init__(self):
        debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debians[-1] if debians else shutil.which("initdb")
        need(initdb, not_installed("postgresql"))
        # It refuses to run as root, and its own user cannot enter pytest's folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="clawlive-postgres-")), free_port()
        options = {"cwd": self.folder} | ({"user": "postgres"} if os.geteuid() == 0 else {})
        if "user" in options:
            shutil.chown(self.folder, "postgres")
        self.programs, data = Path(initdb).resolve().parent, self.folder / "data"
        create = [
            initdb,
            "-D",
            data,
            "-U",
            "clawlive",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        command = [self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        super().__init__(command, self.folder / "log", self._answers, **options)

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://clawlive@127.0.0.1:{self.port}/{name}"

    def _connect(self):
        import psycopg

        return psycopg.connect(f"postgresql://clawlive@127.0.0.1:{self.port}/postgres", autocommit=True)

    def _answers(self):
        import psycopg

        with suppress(psycopg.OperationalError), self._connect():
            return True

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(Process):
    """It saves nothing, so it comes back empty."""

    def __init__(self, folder):
        need_program("redis-server")
        self.port, self._used = free_port(), 0
        command = [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
            "--databases",
            256,
        ]
        super().__init__(command, folder / "redis.log", lambda: _listening(self.port), cwd=folder)

    def new_database(self):
        self._used += 1
        return f"redis://127.0.0.1:{self.port}/{self._used}"


class S3(Process):
    """Moto's server."""

    def __init__(self, folder):
        program = shutil.which("moto_server", path=Path(sys.executable).parent) or shutil.which("moto_server")
        need(program, "moto is not installed; install clawlive[dev]")
        self.port = free_port()
        command = [program, "-H", "127.0.0.1", "-p", self.port]
        super().__init__(command, folder / "s3.log", lambda: _listening(self.port))

    def new_bucket(self):
        """The variables that point clawlive at it."""
        name, url = f"test-{secrets.token_hex(4)}", f"http://127.0.0.1:{self.port}"
        httpx.put(f"{url}/{name}", trust_env=False, timeout=60).raise_for_status()
        return {
            "CLAWLIVE_STORAGE_URL": f"s3://{name}/clawlive",
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


class Service:
    """`archive` is a release's file and digest, or None. `variables` are for every process."""

    def __init__(self, folder, archive, *, postgres=None, redis=None, s3=None, **variables):
        self.folder, self.hosted = folder, redis is not None
        self.installation = Installation(folder / "home")
        self.variables = self.installation.variables
        self.variables |= {"CLAWLIVE_ALLOWED_BASE_URLS": "http://127.0.0.1:*", "CLAWLIVE_STOP_SECONDS": "0.5"}
        if postgres:
            self.variables["CLAWLIVE_DATABASE_URL"] = postgres.new_database()
            self.variables["CLAWLIVE_STORAGE_URL"] = str(folder / "store")
            self.variables["CLAWLIVE_SECRET_KEY"] = secrets.token_hex(32)
        if redis:
            self.variables["CLAWLIVE_BROKER_URL"] = redis.new_database()
        self.variables |= (s3.new_bucket() if s3 else {}) | {name: str(v) for name, v in variables.items()}
        if archive:
            self.installation.json("release", "import", archive[0], "--trust", archive[1])
        self.store = self.installation.store()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes, self.workers, self._clients = [], [], {}
        self.api = self.process("api", "serve", "--port", self.port, ready=lambda: _listening(self.port))

    def start(self, workers=1):
        """The API, and that many workers if there is a broker."""
        added = [self.add_worker() for _ in range(workers if self.hosted else 0)]
        for process in [process.start(wait=False) for process in (self.api, *added)]:
            process.wait()
        return self

    def add_worker(self, *arguments):
        """Not yet started. With PostgreSQL it has a home of its own, as on another machine."""
        name = f"worker-{len(self.workers)}"
        apart = (
            {"CLAWLIVE_HOME": str(self.folder / name)} if "CLAWLIVE_DATABASE_URL" in self.variables else {}
        )
        arguments = arguments or ("--queue", "plain", "--queue", "sandbox")

        def ready():
            log = worker.log.read_text()
            return log.rfind("episodes at once") > log.rfind("has stopped")

        self.workers.append(worker := self.process(name, "worker", *arguments, ready=ready, **apart))
        return worker

    def process(self, name, *arguments, ready=lambda: True, **variables):
        env = os.environ | self.variables | variables
        self.processes.append(Process([*COMMAND, *arguments], self.folder / f"{name}.log", ready, env=env))
        return self.processes[-1]

    def client(self, name=None, *, operator=False):
        """With the key of that name, which is made if it is new, or with none."""
        if name not in self._clients:
            client = self._clients[name] = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
            if name:
                client.key = self.installation.json("keys", "create", name, *["--operator"] * operator)["key"]
                client.headers["authorization"] = f"Bearer {client.key}"
        return self._clients[name]

    def log_lines(self):
        lines = [
            line
            for process in self.processes
            if process.process
            for line in process.log.read_text().split("\n")
        ]
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients.values():
            client.close()
        for process in self.processes:
            process.kill()
        self.store.engine.dispose()


def submit(client, agent, **fields):
    """`agent` is a spec, a `ModelServer` or the request's whole `agent`. Give the run's path."""
    if isinstance(agent, str):
        agent = {"spec": agent}
    elif not isinstance(agent, dict):
        agent = {"spec": "openai:scripted", "base_url": agent.url, "api_key": agent.key}
    response = client.post("/v1/runs", json={"agent": agent, **fields})
    assert response.status_code == 202, response.text
    return response.headers["location"]


def events(client, path):
    """Each server-sent event of a run, as its name and its data."""
    with client.stream("GET", f"{path}/events") as response:
        assert response.status_code == 200, response.read()
        for line in response.iter_lines():
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)


def run_when(client, path, condition, seconds=600):
    """The run, once it meets the condition. The server may be away meanwhile."""

    def met():
        time.sleep(0.2)
        with suppress(httpx.TransportError):
            response = client.get(path)
            assert response.status_code in (200, 503), response.text
            return response.is_success and condition(response.json()) and response.json()

    return wait_until(met, seconds)


def ended(client, path):
    return run_when(client, path, lambda run: run["ended_at"])


def all_items(client, path, **query):
    items = []
    while True:
        page = client.get(path, params=query).raise_for_status().json()
        items += page["items"]
        if not page["next_cursor"]:
            return items
        query["cursor"] = page["next_cursor"]
