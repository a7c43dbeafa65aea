"""What a test needs from the machine."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def need(present, reason):
    """Skip on a user's machine that lacks a program; fail in CI, which must install it."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def need_program(name, package=None):
    need(shutil.which(name), not_installed(package or name))


def need_bubblewrap():
    need_program("bwrap", "bubblewrap")


def not_installed(package):
    return f"{package} is not installed; on Debian or Ubuntu, run `apt install {package}`"


def shared_data(name):
    """A file of outside data, which is kept beside the repository and not in it."""
    path = REPOSITORY.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is not here: outside data does not come with clawlive")
    return path
