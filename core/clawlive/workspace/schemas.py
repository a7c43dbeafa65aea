"""The five workspace tools, as an agent is told of them."""

from pydantic import Field

from ..canonical import Json
from .arguments import MAX_COMMAND_BYTES, Arguments, describe, validated

MAX_COMMAND_SECONDS = 600
PATH = "Relative to /workspace, or absolute."


class RunShell(Arguments):
    """Run a bash command in /workspace. There is no network and no input. Files last from call to call;
    variables, the current folder and background processes do not. Long output is cut in the middle."""

    command: str = Field(min_length=1)
    timeout_seconds: float = Field(60, gt=0, description=f"At most {MAX_COMMAND_SECONDS} are given.")


class ReadFile(Arguments):
    """Read a text file. If next_offset is not null, pass it as offset to read on."""

    kind = "read"
    path: str = Field(min_length=1, max_length=4096, description=PATH)
    offset: int = Field(1, ge=0, description="The first line to show, counted from 1.")
    limit: int = Field(2000, ge=1, description="The most lines to show.")


class WriteFile(Arguments):
    """Create or replace a text file. Missing folders are made."""

    path: str = Field(min_length=1, max_length=4096, description=PATH)
    content: str


class EditFile(Arguments):
    """Replace exact text in a file. old_text must occur just once, unless replace_all is set."""

    path: str = Field(min_length=1, max_length=4096, description=PATH)
    old_text: str = Field(min_length=1)
    new_text: str
    replace_all: bool = False


class SearchFiles(Arguments):
    """Find the lines of text files that match a pattern or, with no pattern, list the files.
    It does not look into .git folders."""

    kind = "read"
    pattern: str = Field("", description="A Python regular expression. Start it with (?i) to ignore case.")
    glob: str = Field("", description="Only files like this, such as *.py or src/**/*.csv.")
    path: str = Field(".", max_length=4096, description=f"The folder or file to search. {PATH}")


TOOLS: dict[str, type[Arguments]] = {
    "workspace_run_shell": RunShell,
    "workspace_read_file": ReadFile,
    "workspace_write_file": WriteFile,
    "workspace_edit_file": EditFile,
    "workspace_search_files": SearchFiles,
}
TOOL_SCHEMAS = [describe(name, model) for name, model in TOOLS.items()]


def check_arguments(tool: str, arguments: Json) -> Arguments:
    """Raises ValueError with a message for the agent."""
    if tool not in TOOLS:
        raise ValueError(f"There is no tool {tool[:100]!r}. The workspace has {', '.join(TOOLS)}.")
    checked = validated(tool, TOOLS[tool], arguments)
    try:
        checked.model_dump_json()
    except ValueError:
        raise ValueError("The arguments hold half of a surrogate pair, which is not text.") from None
    if "\0" in getattr(checked, "command", "") + getattr(checked, "path", ""):
        raise ValueError("A command or a path cannot hold a NUL character.")
    if isinstance(checked, RunShell) and len(checked.command.encode()) > MAX_COMMAND_BYTES:
        raise ValueError(f"The command is longer than {MAX_COMMAND_BYTES} bytes. Write it to a file first.")
    return checked
