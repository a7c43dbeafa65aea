"""The lock that lets one refresh run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import exc, text

from ..errors import HarnessError
from ..store import Store

_LOCK = 0x636C6178


@contextmanager
def only_refresh(store: Store) -> Iterator[bool]:
    """Whether this process got the lock. It is let go when the process dies, however that happens."""
    if store.engine.dialect.name == "sqlite":
        lock = FileLock(f"{store.engine.url.database}.refresh.lock", blocking=False)
        with suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()
        return
    try:
        connection = store.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
    except exc.DBAPIError as error:
        raise HarnessError("the database cannot be used; check it and CLAWLIVE_DATABASE_URL") from error
    try:
        yield bool(connection.scalar(text(f"SELECT pg_try_advisory_lock({_LOCK})")))
    finally:
        # Closed for good, since a connection that went back to the pool would keep the lock.
        connection.invalidate()
        connection.close()
