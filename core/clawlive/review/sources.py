"""What a user can ask to have reviewed: a file, a folder of files, or a stored run."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..decoding import expanded
from ..errors import ClawliveError, NotFoundError
from .readers.files import read_file
from .readers.own import from_evidence
from .steps import Labels, Problem, Record

SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".sqlite")


def read_source(
    source: str, on_problem: Callable[[Path, Problem], None] = lambda *_: None
) -> Iterator[Record]:
    """In a folder, a file that holds no trajectory is a problem at line 0."""
    path = expanded(source)
    if source and path.is_dir():
        yield from _read_folder(path, on_problem)
    elif source and (path.exists() or path.suffix or os.sep in source):
        yield from read_file(path, partial(on_problem, path))
    else:
        yield from read_run(source)


def _read_folder(folder: Path, on_problem: Callable[[Path, Problem], None]) -> Iterator[Record]:
    found = False
    for path in sorted(each for each in folder.rglob("*") if each.suffix in SUFFIXES and each.is_file()):
        try:
            yield from read_file(path, partial(on_problem, path))
            found = True
        except ClawliveError as error:
            on_problem(path, Problem(0, str(error)))
    if not found:
        raise ClawliveError(
            f"no file under {folder} holds a trajectory; give a folder of .json or .jsonl logs"
        )


def read_run(run_id: str) -> Iterator[Record]:
    """The episodes that left evidence, one at a time."""
    # Reading a file should not wait for the database's imports.
    from sqlalchemy import select

    from ..release.shelf import open_release
    from ..runs.lifecycle import find_run
    from ..runs.stored import load_evidence
    from ..store import Store
    from ..store.models import EpisodeRow

    with Store() as store:
        try:
            run, release_row = find_run(store, run_id)
        except NotFoundError:
            raise NotFoundError(f"there is no file or run {run_id[:120]!r}; see `clawlive runs`") from None
        played = select(EpisodeRow).where(EpisodeRow.run_id == run.id, EpisodeRow.evidence.is_not(None))
        with store.reading() as session:
            rows = list(session.scalars(played.order_by(EpisodeRow.position)))
        if not rows:
            raise ClawliveError(f"no episode of run {run.id} has a trace; choose a run that was played here")
        release = open_release(store, release_row)
        for row in rows:
            evidence = load_evidence(store, row.id, row.evidence or "", row.trace_head)
            labels = Labels(passed=row.passed, template=row.template, agent=run.agent)
            yield Record(from_evidence(evidence, release.task(row.task), row.id), labels)
