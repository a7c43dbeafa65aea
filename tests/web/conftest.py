import json
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from starlette.testclient import TestClient

import clawlive_web
from clawlive_api.app import create_app
from tests.support.clawhub_server import invented_ranking
from tests.support.model_server import ModelServer, call, say
from tests.support.needs import need, not_installed
from tests.support.servers import Service, ended, submit

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
EXTRA_CALLS = 120


@pytest.fixture(scope="session")
def site(tmp_path_factory, small_archive):
    """A server with the baselines, a capture, and two runs of Alice's of which one is published.

    Her model makes many calls in vain, and then falls for a trap. Its name and its answer hold markup.
    """
    folder = tmp_path_factory.mktemp("site")
    with Service(folder, small_archive) as service:
        installation, release = service.installation, service.installation.release("small")
        traps = {release.task(id).prompts[0]: release.solutions(id)["traps"] for id in release.entries}

        def script(request):
            if request.turn:
                return say(MARKUP)
            calls = [
                (each["tool"], each["arguments"]) for each in traps[request.prompt][trap[request.prompt]]
            ]
            return call(*[(MARKUP, {"text": "x" * 4000})] * EXTRA_CALLS, *calls)

        # The longest wrong solution writes the most, so its misses name steps.
        trap = {prompt: max(each, key=lambda name: len(each[name])) for prompt, each in traps.items()}
        skills = invented_ranking(80)
        max(skills, key=lambda skill: skill["stats"]["downloads"])["summary"] = MARKUP
        (folder / "top.json").write_text(json.dumps({"items": skills}))
        service.api.start(wait=False)
        installation.json("signals", "pull", "--from", folder / "top.json")
        baselines = {agent: installation.json("run", "--agent", agent)["id"] for agent in ("oracle", "idle")}
        service.api.wait()
        alice, operator = service.client("alice"), service.client("operator", operator=True)
        with ModelServer(script) as model:
            agent = {"spec": "openai:scripted", "base_url": model.url, "api_key": model.key}
            public = ended(alice, submit(alice, agent | {"name": MARKUP}, publish=True))["id"]
            private = ended(alice, submit(alice, agent | {"name": "unannounced"}))["id"]
        yield SimpleNamespace(
            service=service,
            url=service.url,
            markup=MARKUP,
            alice=alice,
            operator=operator,
            public=public,
            private=private,
            **baselines,
        )
        assert not [line for line in service.log_lines() if "traceback" in line]


@pytest.fixture
def local(empty):
    """The app in this process, as someone at its own machine reaches it."""
    with empty.active(), empty.store() as store:
        app = create_app(store, clawlive_web.create_app(store))
        client = TestClient(app, "http://localhost", client=("127.0.0.1", 1), follow_redirects=False)
        client.store = store
        yield client


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright's event loop would be in the way of later tests."""
    need(program := shutil.which("chromium") or shutil.which("chromium-browser"), not_installed("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, site):
    """The test fails on any console error, dialog, or request to another host."""
    faults = []
    with browser.new_context(base_url=site.url, viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        own = (f"{site.url}/", "file:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
