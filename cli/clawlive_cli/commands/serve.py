"""`clawlive serve`, `worker`, `scheduler` and `migrate`."""

import os
import signal
import socket
import sys
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from clawlive.errors import ClawliveError, UsageError

from ..options import AsJson
from ..output import print_json, say

if TYPE_CHECKING:
    from clawlive.store import Store

app = Typer()

CLOSING_SECONDS = 3


@app.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    as_json: AsJson = False,
) -> None:
    """Serve the REST API and the dashboard. With no broker, also play the runs that are submitted."""
    import uvicorn

    from clawlive.access.callers import LOOPBACK
    from clawlive.access.settings import service_settings
    from clawlive.hosting.periodic import JOBS, repeating
    from clawlive.hosting.queues import QUEUES
    from clawlive.hosting.worker import Worker
    from clawlive.release.shelf import stock
    from clawlive_api.app import create_app
    from clawlive_web import create_app as create_dashboard

    if host not in LOOPBACK:
        os.environ["CLAWLIVE_LOCAL_VIEW"] = "false"
    with _open_store() as store, _listen(host, port) as listener, ExitStack() as background:
        stock(store)
        config = uvicorn.Config(
            create_app(store, create_dashboard(store)),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        server = uvicorn.Server(config)
        # Uvicorn raises the signal again once it has closed, and episodes must be handed back after that.
        signal.signal(signal.SIGTERM, server.handle_exit)
        signal.signal(signal.SIGINT, server.handle_exit)
        if not (settings := service_settings(store)).broker_url:
            worker = Worker(store, QUEUES, settings.worker_slots)
            worker.start()
            background.callback(worker.stop)
            background.enter_context(repeating(store, JOBS))
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print_json({"url": url}) if as_json else say(f"Serving {url}, with the API described at {url}/docs")
        sys.stdout.flush()
        server.run([listener])
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@app.command()
def worker(
    slots: Annotated[int | None, Option(min=1, max=1000, help="Episodes at once. The default is 64.")] = None,
    queue: Annotated[
        list[str] | None,
        Option(help="plain, sandbox or containers. It can be repeated. The default is all that work here."),
    ] = None,
    _: AsJson = False,
) -> None:
    """Play submitted episodes from the broker, until stopped. Start any number, on any machines."""
    from clawlive.access.settings import service_settings
    from clawlive.hosting.abilities import usable_queues
    from clawlive.hosting.periodic import JOBS, repeating
    from clawlive.hosting.queues import QUEUES
    from clawlive_worker.app import work

    if unknown := set(queue or ()) - set(QUEUES):
        raise UsageError(f"there is no queue {min(unknown)[:80]!r}; choose from {', '.join(QUEUES)}")
    with _open_store() as store:
        if not (broker := (settings := service_settings(store)).broker_url):
            raise ClawliveError(
                "a worker needs Redis; set CLAWLIVE_BROKER_URL, or use `clawlive serve` alone"
            )
        queues = queue or usable_queues(store)
        with repeating(store, (job for job in JOBS if job.on_workers)):
            raise Exit(work(store, broker.get_secret_value(), queues, slots or settings.worker_slots))


@app.command()
def scheduler(_: AsJson = False) -> None:
    """Run the periodic jobs of a service that has a broker, until stopped."""
    from clawlive.hosting.periodic import JOBS, repeating

    stopped = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.set())
    with _open_store() as store, repeating(store, JOBS):
        stopped.wait()


@app.command()
def migrate(as_json: AsJson = False) -> None:
    """Bring the database's schema up to date. Every other command does so too."""
    from clawlive.store import Store
    from clawlive.store.database import revisions

    with Store():
        schema = revisions()[-1]
    print_json({"schema": schema}) if as_json else say(f"The database has schema {schema}, the newest.")


def _open_store() -> "Store":
    """Bad settings are refused now, and not at the first request."""
    from clawlive.access.allowed import url_rules
    from clawlive.access.settings import service_settings
    from clawlive.hosting.logs import log_as_json
    from clawlive.store import Store

    store = Store()
    url_rules(service_settings(store))
    log_as_json()
    return store


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise ClawliveError(
            f"cannot listen on {host}:{port} ({cause}); choose another --host or --port"
        ) from None
    # Connections inherit it. Without it, a body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
