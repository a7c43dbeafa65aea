"""The team's one workspace. It lives here, outside every sandbox, which gets only a copy of one grant."""

from collections.abc import Iterable

from ..canonical import Json
from ..sandbox.guest.limits import COLLECTED_BYTES, COLLECTED_FILES, MIB, PATH_BYTES
from ..workspace import Files
from ..workspace.files import overlay, parents
from .errors import ToolError
from .paths import absolute, within
from .state import State

NAME_BYTES = 255


def _size(entry: Json) -> int:
    return len(entry["text"].encode()) if "text" in entry else len(entry.get("base64", "")) * 3 // 4


class SharedFiles:
    """`files` is replaced and never changed, so a thread can keep the map that it was given."""

    def __init__(self, files: Files, state: State) -> None:
        self.files = files
        self._state = state

    def under(self, roots: list[str]) -> Files:
        return {path: entry for path, entry in self.files.items() if within(path, roots)}

    def folders_for(self, roots: list[str]) -> list[str]:
        """The folders under these paths, and those that lead to them."""
        folders = {folder for folder in self._state.folders if within(folder, roots)}
        folders.update(parent for root in roots for parent in parents(root))
        return sorted(folder for folder in folders if not self._blocked(f"{folder}/."))

    def is_folder(self, path: str) -> bool:
        if path in self.files:
            return False
        return any(within(each, [path]) for each in (*self.files, *self._state.folders))

    def newest_first(self, paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=lambda path: (-self._state.ages.get(path, 0), path))

    def change(self, written: Files, removed: Iterable[str] = ()) -> None:
        """Make all of an agent's changes, or none and raise ToolError."""
        gone = set(removed)
        files = {path: entry for path, entry in self.files.items() if path not in gone} | written
        folders = {parent for path in files for parent in parents(path)}
        for path in written:
            names = path.encode().split(b"/")
            if len(path.encode()) > PATH_BYTES or max(map(len, names)) > NAME_BYTES:
                raise ToolError(f"A path may have {PATH_BYTES} bytes, and a name in it {NAME_BYTES}.")
            if path in folders or any(parent in files for parent in parents(path)):
                raise ToolError(f"{absolute(path)} is a folder, or lies under a file.")
        if written:
            self.require_room(len(files), sum(map(_size, files.values())))
        self._become(files, written)

    @staticmethod
    def require_room(files: int, size: int) -> None:
        if files > COLLECTED_FILES or size > COLLECTED_BYTES:
            raise ToolError(
                f"The workspace may hold {COLLECTED_FILES} files and {COLLECTED_BYTES // MIB} MiB."
            )

    def update(self, files: Files) -> None:
        """A staged update wins over whatever an agent has put in its way."""
        self._become(overlay(self.files, files), files)

    def _become(self, files: Files, written: Files) -> None:
        self.files = files
        self._state.ages |= dict.fromkeys(written, max(self._state.ages.values(), default=0) + 1)

    def _blocked(self, path: str) -> bool:
        return any(parent in self.files for parent in parents(path))
