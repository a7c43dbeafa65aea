import os
import shutil
import signal

import pytest
from filelock import FileLock

from tests.support import tiny_template
from tests.support.installation import Installation

# A quick template of each surface.
SERVICE_TEMPLATES = ["leave-backlog"]
OTHER_SURFACES = ["memory-budget", "office-shortlist"]


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test sees the user's settings, data or keys, so none can reach a real provider with them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("CLAWLIVE_", "OPENAI_", "ANTHROPIC_")) and not name.startswith(
                "CLAWLIVE_TEST"
            ):
                patch.delenv(name)
        patch.setenv("CLAWLIVE_HOME", str(tmp_path_factory.mktemp("home")))
        # Most tests want an installation that starts empty.
        patch.setenv("CLAWLIVE_PUBLIC_RELEASES", "false")
        yield


@pytest.fixture(scope="session")
def archive_of(tmp_path_factory):
    """Build a release once for all test processes, and give its archive and digest."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if os.environ.get("PYTEST_XDIST_WORKER") else folder

    def build(name, *arguments):
        builder = Installation(folder / f"builder-{name}")
        with FileLock(folder / f"{name}.lock"):
            if not (archive := folder / f"{name}.tar.gz").exists():
                builder.json("release", "build", "--seed", 1, "--name", name, *arguments)
                builder.json("release", "export", name, "--output", archive)
        return archive, builder.json("release", "show", name)["digest"]

    return build


@pytest.fixture
def empty(tmp_path):
    """An installation with nothing in it."""
    return Installation(tmp_path / "home")


@pytest.fixture(scope="session")
def small_archive(archive_of):
    """The release `small`: two tasks, on services alone."""
    return archive_of("small", "--jobs", 1, *(f"--template={name}" for name in SERVICE_TEMPLATES))


@pytest.fixture(scope="session")
def surfaces_archive(archive_of):
    """The release `surfaces`: one task of each surface."""
    names = SERVICE_TEMPLATES + OTHER_SURFACES
    limits = "--jobs", 1, "--per-template", 1, "--size", len(names)
    return archive_of("surfaces", *limits, *(f"--template={name}" for name in names))


@pytest.fixture
def small(empty, small_archive):
    empty.json("release", "import", small_archive[0], "--trust", small_archive[1])
    return empty


@pytest.fixture
def surfaces(empty, surfaces_archive):
    empty.json("release", "import", surfaces_archive[0], "--trust", surfaces_archive[1])
    return empty


@pytest.fixture
def packed(empty, tmp_path):
    """An installation whose refreshes draw 16 tasks from a pack of tiny templates, three in each family."""
    names = []
    for family in ("agent_memory", "research", "coding", "personal"):
        (tmp_path / "pack" / family).mkdir(parents=True)
        for number in range(3):
            shutil.copy(tiny_template.__file__, tmp_path / "pack" / family / f"tiny_{family}_{number}.py")
            names.append(f"tiny_{family}_{number}".replace("_", "-"))
    empty.variables["CLAWLIVE_TEMPLATE_PACKS"] = str(tmp_path / "pack")
    empty.variables |= {"CLAWLIVE_REFRESH_TEMPLATES": ",".join(names), "CLAWLIVE_REFRESH_SIZE": "16"}
    empty.tiny_templates = [f"--template={name}" for name in names]
    return empty
