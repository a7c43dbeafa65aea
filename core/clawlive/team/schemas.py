"""The eleven tools, as an agent is told of them. Names and parameters are ClawArena-Team's."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from ..canonical import Json
from ..workspace.arguments import MAX_COMMAND_BYTES, Arguments, describe, validated
from .errors import ToolError

ModelKey = Literal["llm", "vlm", "omni"]
BasicTool = Literal["Read", "Write", "Edit", "Bash", "Grep", "Glob"]
MODEL_KEYS: tuple[ModelKey, ...] = get_args(ModelKey)
BASIC_TOOLS: tuple[BasicTool, ...] = get_args(BasicTool)
READ_ONLY_TOOLS = frozenset({"Read", "Grep", "Glob"})


def _passable(text: str) -> str:
    if "\0" in text or len(text.encode()) > MAX_COMMAND_BYTES:
        raise ValueError(f"it holds a NUL or is longer than {MAX_COMMAND_BYTES} bytes")
    return text


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("it must be absolute, such as /workspace/notes.md")
    return _passable(path)


AbsolutePath = Annotated[
    str, Field(max_length=4096, description="An absolute path."), AfterValidator(_absolute)
]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Lines = Annotated[int, Field(ge=0, le=1000)]


class Read(Arguments):
    """Read a file. Text comes as it is; if next_offset is not null, pass it as offset to read on. An image,
    a video or audio is attached if your model can perceive it; otherwise you get a placeholder."""

    kind = "read"
    file_path: AbsolutePath
    offset: int = Field(0, ge=0, description="How many lines to skip.")
    limit: int = Field(2000, ge=1, description="The most lines to show.")


class Write(Arguments):
    """Create or replace a text file. Missing folders are made. An existing file must be Read first."""

    file_path: AbsolutePath
    content: str


class Edit(Arguments):
    """Replace exact text in a file that you have Read. It must occur once, unless replace_all is set."""

    file_path: AbsolutePath
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


class Bash(Arguments):
    """Run a bash command in a fresh sandbox that holds only your paths, with no network and no input.
    Only files under your paths last to the next call: /tmp, variables and the current folder do not."""

    command: Annotated[str, Field(min_length=1), AfterValidator(_passable)]
    description: str = Field(description="What it does, in a few words.")
    timeout: float = Field(120_000, gt=0, le=600_000, description="In milliseconds.")
    run_in_background: bool = Field(False, description="For the manager only. A notice tells when it ends.")


class Grep(Arguments):
    """Search the text files under a path, or under all of yours, for a regular expression."""

    kind = "read"
    pattern: str = Field(min_length=1, max_length=10_000, description="In Python's syntax.")
    path: AbsolutePath | None = None
    glob: str | None = Field(None, max_length=500, description="Only files like this, such as *.{md,csv}.")
    type: str | None = Field(None, max_length=50, description="Only files of this type, such as py or json.")
    output_mode: Literal["content", "files_with_matches", "count"] = "files_with_matches"
    ignore_case: bool = Field(False, alias="-i", description="Ignore case.")
    numbers: bool = Field(False, alias="-n", description="Show line numbers.")
    after: Lines | None = Field(None, alias="-A", description="Lines to show after a match.")
    before: Lines | None = Field(None, alias="-B", description="Lines to show before a match.")
    around: Lines = Field(0, alias="-C", description="Lines to show before and after.")
    head_limit: int = Field(0, ge=0, description="The most lines to give; 0 is as many as fit.")
    offset: int = Field(0, ge=0, description="How many lines of the output to skip.")
    multiline: bool = Field(False, description="Let a match span lines.")


class Glob(Arguments):
    """List the files under a path, or under all of yours, that fit a pattern, newest first."""

    kind = "read"
    pattern: str = Field(min_length=1, max_length=500, description="Such as **/*.csv.")
    path: AbsolutePath | None = None


class CreateSubagent(Arguments):
    """Create a subagent and get its subagent_id. It does nothing until it is run, and can use only the
    tools and paths that you give it here."""

    name: Name
    system_prompt: str = Field(max_length=100_000)
    model_key: ModelKey = Field(description="llm: text. vlm: also images and video. omni: also audio.")
    tools: list[BasicTool] = Field(max_length=100)
    accessible_paths: list[AbsolutePath] = Field(
        max_length=200,
        description="Files or folders within those that you have or may grant. Commands start in the first.",
    )


class RunSubagent(Arguments):
    """Give a subagent a prompt, and get its reply. In the background you get a task_id at once, and later
    a notice: with a tool's result, or when you answer, which waits for all background work."""

    subagent_id: Name
    description: str = Field(max_length=1000, description="What it is to do, in a few words.")
    prompt: str = Field(min_length=1, max_length=100_000)
    session_id: Name | None = Field(None, description="A known one is continued; any other starts anew.")
    run_in_background: bool = False
    reply_schema: Json | None = Field(None, alias="schema", description="A JSON Schema for its reply.")


class ListSubagents(Arguments):
    """List the subagents, with their running and finished sessions."""

    kind = "read"


class InspectSubagent(Arguments):
    """Give a session's transcript, with long texts cut."""

    kind = "read"
    session_id: Name


class Workflow(Arguments):
    """Run JavaScript that directs subagents, in the background; a notice brings what it returns. To wait
    for that, answer: you get the notice, and the round stays open. Top-level await and return work.
    It has no files and no network, and these globals: args;
    defineAgent({name, model_key, tools, accessible_paths, system_prompt});
    await agent(prompt, {agentType: NAME, schema}), which runs the newest subagent of that name in a new
    session; await parallel([() => ..., ...]), where one that throws gives null;
    await pipeline(items, ...stages), where a stage gets (last result, item, index); phase(title); log(...);
    await workflow(source, args)."""

    script: str | None = Field(None, min_length=1)
    script_path: AbsolutePath | None = Field(None, alias="scriptPath")
    name: Name | None = Field(None, description="Keeps the script under this name; alone, runs it again.")
    args: Any = Field(None, description="Any JSON value, for the global args.")


TOOLS: dict[str, type[Arguments]] = {
    tool.__name__: tool
    for tool in (
        *(Read, Write, Edit, Bash, Grep, Glob),
        *(CreateSubagent, RunSubagent, ListSubagents, InspectSubagent, Workflow),
    )
}
TOOL_SCHEMAS = [describe(name, tool) for name, tool in TOOLS.items()]


def check_arguments(tool: str, arguments: Json) -> Arguments:
    """Raises ToolError with a message for the agent."""
    try:
        return validated(tool, TOOLS[tool], arguments)
    except ValueError as problem:
        raise ToolError(str(problem)) from None
