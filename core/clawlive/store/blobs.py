"""Bytes by their SHA-256, gzipped, in a folder or in any store that fsspec reaches."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..canonical import digest
from ..decoding import expanded
from ..errors import ClawliveError, HarnessError, IntegrityError
from .files import write_atomically

LAYOUT = "v1"


class Blobs:
    def __init__(self, url: str) -> None:
        self._remote = None
        self._root = url.removeprefix("file://")
        if "://" not in self._root:
            self._root = str(expanded(self._root).absolute())
            return
        import fsspec

        try:
            self._remote, self._root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise ClawliveError(
                f"CLAWLIVE_STORAGE_URL cannot be used ({error}); correct it or unset it"
            ) from None

    def put(self, data: bytes, *, compress: bool = True) -> str:
        key = digest(data)
        packed = gzip.compress(data, compresslevel=3 if compress else 0, mtime=0)
        with _reaching_the_store():
            if self._remote:
                self._remote.pipe_file(self.place(key), packed)
            else:
                path = Path(self.place(key))
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, packed)
        return key

    def get(self, key: str) -> bytes:
        data = self.get_unchecked(key)
        if digest(data) != key:
            raise IntegrityError(f"{self.place(key)} was changed; restore it from a backup")
        return data

    def get_unchecked(self, key: str) -> bytes:
        """For saying what is wrong with a blob that `get` refused."""
        place = self.place(key)
        with _reaching_the_store():
            try:
                packed = self._remote.cat_file(place) if self._remote else Path(place).read_bytes()
            except FileNotFoundError:
                raise IntegrityError(f"{place} is missing; restore it from a backup") from None
        try:
            return gzip.decompress(packed)
        except (OSError, EOFError, zlib.error):
            raise IntegrityError(f"{place} is damaged; restore it from a backup") from None

    def require_reachable(self) -> None:
        with _reaching_the_store():
            if self._remote:
                self._remote.invalidate_cache()
                self._remote.ls(self._root.partition("/")[0])
            else:
                Path(self._root).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._root).close()

    def place(self, key: str) -> str:
        return f"{self._root}/{LAYOUT}/{key[:2]}/{key}.gz"


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except ClawliveError:
        raise
    except Exception as error:  # Each of fsspec's back ends has errors of its own.
        raise HarnessError(
            f"the store cannot be used ({error}); check its disk or CLAWLIVE_STORAGE_URL"
        ) from error
