"""A release on disk, opened for running. Every file is checked against the manifest as it is read."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ..canonical import digest
from ..errors import IntegrityError, NotFoundError
from .code import GRADERS, SERVICES, Code, load_code
from .contents import Contents, code_folder, task_path, verify
from .manifest import TaskEntry
from .task import FrozenTask, Solutions

# Trials of one task run side by side and share its fixture.
CACHED_TASKS = 8


class Release:
    def __init__(self, name: str, digest: str, path: Path) -> None:
        self.name = name
        self.digest = digest
        self.path = path
        with self._naming_the_release():
            self.manifest = verify(self._paths(), lambda file: (path / file).read_bytes(), digest)
        self.entries: dict[str, TaskEntry] = {entry.id: entry for entry in self.manifest.tasks}
        self.task = lru_cache(CACHED_TASKS)(self._task)

    @cached_property
    def code(self) -> Code:
        return load_code({package: self._source(package) for package in (SERVICES, GRADERS)})

    def solutions(self, id: str) -> Solutions:
        solutions: Solutions = self.part(id, "solutions")
        return solutions

    def part(self, id: str, part: str) -> Any:
        if id not in self.entries:
            raise NotFoundError(
                f"release {self.name} has no task {id!r}; see `clawlive release show {self.name}`"
            )
        return json.loads(self.read(task_path(id, part)))

    def _task(self, id: str) -> FrozenTask:
        task = self.part(id, "task")
        return FrozenTask(
            id, task["prompts"], task["tools"], self.part(id, "fixture"), self.part(id, "grading")
        )

    def _source(self, package: str) -> dict[str, bytes]:
        folder = code_folder(package)
        paths = [path for path in self.manifest.files if path.startswith(folder)]
        return {path.removeprefix(folder): self.read(path) for path in paths}

    def read(self, path: str) -> bytes:
        with self._naming_the_release():
            data = (self.path / path).read_bytes()
            if digest(data) != self.manifest.files[path]:
                raise IntegrityError(f"{path} was changed")
        return data

    def _paths(self) -> set[str]:
        found = (each for each in self.path.rglob("*") if not each.is_dir() and each.name != ".DS_Store")
        return {each.relative_to(self.path).as_posix() for each in found}

    @contextmanager
    def _naming_the_release(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, OSError) as error:
            raise IntegrityError(
                f"release {self.name} is damaged: {error}; "
                f"delete {self.path} and it is restored from the store"
            ) from None


def write_folder(path: Path, contents: Contents) -> None:
    """The folder appears whole or not at all. If another process was first, its copy stands."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=path.parent))
    try:
        for name, data in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        draft.rename(path)
    except OSError:
        if not path.is_dir():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
