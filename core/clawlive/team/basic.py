"""The six basic tools, for one call of one member. A ToolError is a message for the agent."""

import io
import shlex
import time
from dataclasses import dataclass, field

from ..canonical import Json, digest
from ..sandbox.guest.limits import LISTED_FILES, READ_CHARS
from ..workspace.arguments import Arguments
from ..workspace.files import content, parents, same_content
from ..workspace.workspace import FILE_TOOL_SECONDS
from . import media, schemas
from .boxes import Boxes, Ran
from .errors import ToolError
from .globs import matching
from .paths import absolute, resolve, within
from .shared import SharedFiles
from .state import Member, State

TYPES = {"python": "py", "markdown": "md", "md": "{md,markdown}", "yaml": "{yaml,yml}", "rust": "rs"}


@dataclass
class Use:
    """What a call did beside its result. `facts` go into the trace, and the metrics are made of them."""

    facts: Json = field(default_factory=dict)
    parts: list[Json] = field(default_factory=list)
    seconds: float = 0.0
    media_room: int = 0


@dataclass
class BasicCall:
    """`seconds` is the most that it may take."""

    shared: SharedFiles
    boxes: Boxes
    state: State
    member: Member
    use: Use
    seconds: float

    async def make(self, asked: Arguments) -> Json:
        match asked:
            case schemas.Read():
                return await self._read(asked)
            case schemas.Write():
                return self._write(asked)
            case schemas.Edit():
                return self._edit(asked)
            case schemas.Bash():
                return await self._bash(asked)
            case schemas.Grep():
                return await self._grep(asked)
        assert isinstance(asked, schemas.Glob)
        return await self._glob(asked)

    def text_at(self, path: str) -> str:
        return self._text(self._existing(path))

    def _allowed(self, path: str) -> str:
        """The refusal is the same whether or not there is such a file, and never says where a link leads."""
        place = resolve(self.shared.files, path)
        if place is None or not within(place, self.member.paths):
            self.use.facts["forbidden"] = True
            own = ", ".join(map(absolute, self.member.paths)) or "none"
            raise ToolError(f"Forbidden: {path[:200]} leads outside your paths, which are: {own}.")
        return place

    def _existing(self, path: str) -> str:
        place = self._allowed(path)
        if place not in self.shared.files:
            folder = self.shared.is_folder(place)
            raise ToolError(
                f"{path[:200]} {'is a folder. List it with Glob' if folder else 'does not exist'}."
            )
        return place

    def _text(self, place: str, errors: str = "replace") -> str:
        data = content(self.shared.files[place])
        if b"\0" in data:
            raise ToolError("The file is binary, not text. Inspect it with Bash.")
        return data.decode(errors=errors)

    async def _read(self, asked: schemas.Read) -> Json:
        place = self._existing(asked.file_path)
        modality = media.modality_of(place)
        self.use.facts |= {"used": True, "touched": place, "modality": modality}
        self.member.known.add(place)
        if modality not in media.PERCEIVES[self.member.model_key]:
            return {"content": media.placeholder(modality)}
        if modality == "text":
            result = _page(self._text(place), asked.offset, asked.limit)
        else:
            data = content(self.shared.files[place])
            parts = await self.boxes.in_thread(media.content_parts, modality, data)
            # A server would refuse the request, and the agent's excess would then pass for an outage.
            if media.weight(parts) > self.use.media_room:
                raise ToolError("This session holds as much media as it may. Read the file in a new one.")
            self.use.parts = [{"type": "text", "text": f"{absolute(place)}:"}, *parts]
            result = {"content": f"[The {modality} is attached below.]", "sha256": digest(data)}
        self.use.facts["perceived"] = True
        return result

    def _write(self, asked: schemas.Write) -> Json:
        place = self._allowed(asked.file_path)
        if asked.file_path.endswith("/") or self.shared.is_folder(place):
            raise ToolError("That names a folder. Give the file's name too.")
        if place in self.shared.files:
            self._require_known(place)
        self._store(place, asked.content)
        return {"file_path": absolute(place), "bytes": len(asked.content.encode())}

    def _edit(self, asked: schemas.Edit) -> Json:
        place = self._existing(asked.file_path)
        self._require_known(place)
        try:
            text = self._text(place, "strict")
        except UnicodeDecodeError:
            raise ToolError("The file is not UTF-8. Change it with Bash.") from None
        if not (count := text.count(asked.old_string)):
            raise ToolError("old_string is not in the file. Copy it exactly, white space included.")
        if not asked.replace_all and text.find(asked.old_string) != text.rfind(asked.old_string):
            raise ToolError(
                "old_string is there more than once. Add the lines around it, or set replace_all."
            )
        self.shared.require_room(1, count * len(asked.new_string))
        self._store(place, text.replace(asked.old_string, asked.new_string))
        return {"file_path": absolute(place), "replacements": count}

    def _require_known(self, place: str) -> None:
        if place not in self.member.known:
            raise ToolError(f"{absolute(place)} exists. Read it before you change it.")

    def _store(self, place: str, text: str) -> None:
        mode = {"executable": True} if self.shared.files.get(place, {}).get("executable") else {}
        self.shared.change({place: {"text": text, **mode}})
        self.member.known.add(place)
        self.use.facts |= {"used": True, "touched": place}

    async def _bash(self, asked: schemas.Bash) -> Json:
        self.use.facts["used"] = True
        paths = self.member.paths
        given, folders = self.shared.under(paths), self.shared.folders_for(paths)
        start = paths[0] if paths and self.member is not self.state.manager else ""
        start = start if self.shared.is_folder(start) else next(parents(start), "")
        command = f"cd {shlex.quote(start)} 2>/dev/null; {asked.command}" if start else asked.command
        seconds = max(0, min(asked.timeout / 1000, self.seconds))
        ran = await self.boxes.in_thread(self.boxes.run_shell, given, folders, command, seconds)
        self.use.seconds = ran.seconds
        notes = [f"The command {ran.reply['stopped']} and was stopped."] if ran.reply["stopped"] else []
        if ran.reply["cut"]:
            notes.append("The middle of the output is left out.")
        try:
            notes += self._keep(given, folders, ran)
        except ToolError as problem:
            notes.append(f"Nothing that it wrote was kept: {problem}")
        result = {key: ran.reply[key] for key in ("exit_code", "stdout", "stderr")}
        return result | {"note": " ".join(notes)} if notes else result

    def _keep(self, given: Json, folders: list[str], ran: Ran) -> list[str]:
        """Take over only what the command changed, since others may have written meanwhile."""
        if ran.files is None:
            raise ToolError("its files could not be read.")
        paths = self.member.paths
        changed = {
            path: entry
            for path, entry in ran.files.items()
            if path not in given or not (entry == given[path] or same_content(entry, given[path]))
        }
        outside = [path for path in changed if not within(path, paths)]
        unfit = [path for path, entry in changed.items() if "omitted" in entry]
        notes = [f"Not kept, being outside your paths: {absolute(path)}." for path in outside[:3]]
        notes += [f"Not kept: {absolute(path)} ({changed[path]['omitted']})." for path in unfit[:3]]
        if outside:
            self.use.facts["refused"] = "write"
        written = {path: changed[path] for path in changed.keys() - {*outside, *unfit}}
        self.shared.change(dict(sorted(written.items())), given.keys() - ran.files.keys())
        self.state.folders -= {folder for folder in folders if within(folder, paths)}
        self.state.folders |= {folder for folder in ran.folders if within(folder, paths)}
        return notes

    def _searched(self, path: str | None) -> tuple[str, list[str]]:
        """The top of a search, and the files under it. Links are passed over."""
        top = "" if path is None else self._allowed(path)
        if path and top not in self.shared.files and not self.shared.is_folder(top):
            raise ToolError(f"{path[:200]} does not exist.")
        found = self.shared.under([top] if path else self.member.paths)
        return top, [name for name, entry in found.items() if "link" not in entry]

    async def _fitting(self, glob: str, names: list[str], tops: list[str]) -> list[str]:
        started = time.monotonic()
        try:
            deadline = started + min(self.seconds, FILE_TOOL_SECONDS)
            return await self.boxes.in_thread(matching, glob, names, tops, deadline)
        finally:
            self.use.seconds += time.monotonic() - started

    async def _grep(self, asked: schemas.Grep) -> Json:
        top, names = self._searched(asked.path)
        for glob in filter(None, (asked.glob, asked.type and f"*.{TYPES.get(asked.type, asked.type)}")):
            names = await self._fitting(glob if "/" in glob else f"/**/{glob}", names, [top])
        files = {name: self.shared.files[name] for name in names if media.modality_of(name) == "text"}
        ran = await self.boxes.in_thread(self.boxes.grep, files, asked.model_dump(), max(0, self.seconds))
        self.use.seconds += ran.seconds
        if "error" in ran.reply:
            raise ToolError(f"Cannot search: {ran.reply['error']}.")
        self.use.facts["used"] = True
        return dict(ran.reply["value"])

    async def _glob(self, asked: schemas.Glob) -> Json:
        top, names = self._searched(asked.path)
        # With no path, a pattern may be written from the root or from any folder of the grant.
        tops = [top] if asked.path else ["", *filter(self.shared.is_folder, self.member.paths)]
        found = self.shared.newest_first(await self._fitting(asked.pattern, names, tops))
        self.use.facts["used"] = True
        more = (
            {"note": f"These are the newest {LISTED_FILES} of {len(found)}."} if found[LISTED_FILES:] else {}
        )
        return {"files": [absolute(name) for name in found[:LISTED_FILES]], **more}


def _page(text: str, offset: int, limit: int) -> Json:
    lines = io.StringIO(text, newline="\n").readlines()
    if offset >= max(len(lines), 1):
        raise ToolError(f"offset {offset} is past the file's end; it has {len(lines)} lines.")
    shown: list[str] = []
    room, notes = READ_CHARS, {}
    for line in lines[offset : offset + limit]:
        if len(line) > room:
            if shown:
                break
            notes["note"] = f"Line {offset + 1} is cut at {READ_CHARS} characters."
        shown.append(line[:room])
        room -= len(shown[-1])
    end = offset + len(shown)
    following = end if end < len(lines) else None
    return {"content": "".join(shown), "total_lines": len(lines), "next_offset": following, **notes}
