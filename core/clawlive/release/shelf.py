"""The releases of an installation. A release exists once its row does; its folder is a copy to run from."""

import io
import re
from pathlib import Path

from sqlalchemy import exc, select

from ..canonical import Json, digest
from ..errors import ClawliveError, IntegrityError, NotFoundError
from ..store import Store
from ..store.columns import utc_now
from ..store.files import write_atomically
from ..store.models import ReleaseRow
from . import archive, manifest
from .contents import Contents, verify
from .folder import Release, write_folder
from .manifest import check_name
from .public import PublicRelease, public_digests, public_releases

MIN_DIGEST_CHARS = 12
_NEWEST = select(ReleaseRow).order_by(ReleaseRow.id.desc()).limit(1)
_DIGEST = re.compile(f"[0-9a-f]{{{MIN_DIGEST_CHARS},64}}")


def publish(
    store: Store,
    contents: Contents,
    name: str | None = None,
    seed: int | None = None,
    candidates: str | None = None,
) -> ReleaseRow:
    """Publishing the same release under the same name again changes nothing."""
    identity = digest(contents[manifest.FILE])
    listed = verify(contents, contents.__getitem__, identity)
    name = check_name(name or f"{listed.demand.date if listed.demand else listed.track}-{identity[:8]}")
    if not (row := _named(store, name)):
        # However it came here, anyone can know a public release's answers.
        public = next((each for each in public_releases() if each.digest == identity), None)
        seed = public.seed if public else seed
        row = ReleaseRow(
            name=name,
            digest=identity,
            track=listed.track,
            manifest=listed.model_dump(mode="json", exclude={"files"}),
            archive=store.blobs.put(archive.pack(name, contents), compress=False),
            seed=None if seed is None else f"{seed:064x}",
            retired_at=utc_now() if public else None,
            candidates=candidates,
        )
        try:
            with store.writing() as session:
                session.add(row)
        except exc.IntegrityError:
            row = find_release(store, name)
    if row.digest != identity:
        raise ClawliveError(
            f"another release is named {name}, and releases never change; choose another --name"
        )
    if not folder_of(store, row).exists():
        write_folder(folder_of(store, row), contents)
    return row


def list_releases(store: Store) -> list[ReleaseRow]:
    """Newest first."""
    with store.reading() as session:
        return list(session.scalars(select(ReleaseRow).order_by(ReleaseRow.id.desc())))


def newest_runnable(store: Store, track: str) -> ReleaseRow | None:
    """One of the installation's own comes before any public one."""
    runnable = select(ReleaseRow).where(ReleaseRow.track == track, ReleaseRow.archive.is_not(None))
    order = ReleaseRow.digest.in_(public_digests()), ReleaseRow.id.desc()
    with store.reading() as session:
        return session.scalar(runnable.order_by(*order).limit(1))


def default_release(store: Store, track: str) -> ReleaseRow | None:
    public = [each for each in offered_releases(store) if each.track == track]
    return newest_runnable(store, track) or (_add_public(store, public[-1]) if public else None)


def offered_releases(store: Store) -> list[PublicRelease]:
    return public_releases() if store.settings.public_releases else []


def stock(store: Store) -> None:
    """Give an installation that has no release at all the newest public one of each track."""
    with store.reading() as session:
        empty = session.scalar(_NEWEST) is None
    for track in sorted({each.track for each in offered_releases(store)} if empty else ()):
        default_release(store, track)


def find_release(store: Store, reference: str | None = None) -> ReleaseRow:
    """By name, or by the start of its digest. With neither, the newest workflow release that can be run."""
    if reference is None:
        if row := default_release(store, "workflow"):
            return row
        if team := newest_runnable(store, "team"):
            raise NotFoundError(
                "there is no workflow release yet; make one with `clawlive release build`, "
                f"or name a team release, as in --release {team.name}"
            )
        raise NotFoundError("there is no release yet; make one with `clawlive release build`")
    row = _named(store, reference) if re.fullmatch(manifest.NAME, reference) else None
    if row is None and _DIGEST.fullmatch(reference):
        with store.reading() as session:
            row = session.scalar(_NEWEST.where(ReleaseRow.digest.startswith(reference)))
    if row:
        return row
    for each in offered_releases(store):
        if each.name == reference or (_DIGEST.fullmatch(reference) and each.digest.startswith(reference)):
            return _add_public(store, each)
    raise NotFoundError(f"there is no release {reference[:120]!r}; see `clawlive release list`")


def find_results(store: Store, reference: str | None = None) -> ReleaseRow:
    """As `find_release`, but where no workflow release is here to run, any other will do."""
    if reference is None and not newest_runnable(store, "workflow") and (rows := list_releases(store)):
        return rows[0]
    return find_release(store, reference)


def folder_of(store: Store, row: ReleaseRow) -> Path:
    # The digest keeps apart two databases that share a home and use one name.
    return store.home / "releases" / f"{row.name}@{row.digest[:MIN_DIGEST_CHARS]}"


def open_release(store: Store, row: ReleaseRow) -> Release:
    """Verify a release, after fetching it from the store if this machine has no copy."""
    path = folder_of(store, row)
    if not path.exists():
        write_folder(path, archive.unpack(io.BytesIO(_packed(store, row)))[1])
    return Release(row.name, row.digest, path)


def export_release(store: Store, row: ReleaseRow, path: Path) -> None:
    write_atomically(path, _packed(store, row))


def import_release(store: Store, path: Path, trust: str | None, name: str | None = None) -> ReleaseRow:
    """None of the archive's code runs, and nothing is stored, unless `trust` is its whole digest."""
    try:
        with path.open("rb") as stream:
            own_name, contents = archive.unpack(stream)
        identity = digest(contents.get(manifest.FILE, b""))
        verify(contents, contents.__getitem__, identity)
    except IntegrityError as error:
        raise IntegrityError(
            f"{path} is refused: {error}; get a new copy from `clawlive release export`"
        ) from None
    if trust is None:
        raise ClawliveError(
            f"a release's code runs as you; if its publisher gives this digest, pass --trust {identity}"
        )
    if trust.strip().lower().removeprefix("sha256:") != identity:
        raise IntegrityError(
            f"{path} has the digest {identity}, not the one trusted; check both with its publisher"
        )
    return publish(store, contents, name or own_name)


def describe_release(store: Store, row: ReleaseRow) -> Json:
    """It holds no answer, and the seed only once the release is retired."""
    created = {
        "created_at": row.created_at.isoformat(),
        "retired_at": row.retired_at and row.retired_at.isoformat(),
    }
    return {
        "name": row.name,
        "digest": row.digest,
        "path": row.archive and str(folder_of(store, row)),
        "imported": row.archive is None,
        "public": row.digest in public_digests(),
        "seed": f"0x{row.seed}" if row.seed and row.retired_at else None,
        **created,
        **row.manifest,
    }


def _named(store: Store, name: str) -> ReleaseRow | None:
    with store.reading() as session:
        return session.scalar(select(ReleaseRow).where(ReleaseRow.name == name))


def _packed(store: Store, row: ReleaseRow) -> bytes:
    if row.archive is None:
        raise ClawliveError(f"release {row.name} holds only results, and no tasks; choose another")
    return store.blobs.get(row.archive)


def _add_public(store: Store, public: PublicRelease) -> ReleaseRow:
    return import_release(store, public.archive, public.digest)
