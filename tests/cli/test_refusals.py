import pytest

from clawlive_cli.main import app


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("run --agent orakel", 2, "no agent 'orakel'; use oracle"),
        ("run --agent openai:", 2, "write openai:MODEL"),
        ("run --agent openai:gpt", 1, "set OPENAI_API_KEY"),
        ("run --agent oracle --release nope", 1, "no release 'nope'; see `clawlive release list`"),
        ("run --agent oracle --task leave-backlog-9", 1, "did you mean leave-backlog-"),
        ("run --agent oracle --family cooking", 1, "no family 'cooking'; see `clawlive release show small`"),
        ("templates check my-task", 1, "name its pack in CLAWLIVE_TEMPLATE_PACKS"),
        ("run --agent oracle --trials 0", 2, "trials is not valid"),
        ("run --agent oracle --trials 1000000", 2, "less than or equal to 100"),
        ("run --agent oracle --budget nan", 2, "budget is not valid"),
        ("run --agent oracle --max-seconds inf", 2, "limits seconds is not valid"),
        ("run --agent oracle --sandbox jail", 2, "'jail' is not one of"),
        ("run --agent oracle --judge nobody", 2, "is not a model"),
        ("run", 2, "--agent"),
        ("report run-0", 1, "no run 'run-0'; see `clawlive runs`"),
        ("resume last", 1, "no run"),
        ("explain nothing", 1, "no episode 'nothing'"),
        ("release build --name ../up", 2, "cannot name a release"),
        ("release build --seed -1 --template leave-backlog", 2, "a seed is a whole number"),
        ("release build --size 9999", 2, "lower --size"),
        ("release build --template leave-baklog", 1, "did you mean leave-backlog?"),
        ("release import missing.tar.gz", 1, "missing.tar.gz: No such file"),
        ("release export -o missing/here.tar.gz", 1, "here.tar.gz: No such file"),
        ("signals pull --from missing.json", 1, "missing.json"),
        ("signals pull --from a --url b", 2, "not both"),
        ("signals pull --from a --date yesterday", 2, "is not a date"),
        ("signals show --date 2020-01-01", 1, "no capture of 2020-01-01"),
        ("frobnicate", 2, "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(small, tmp_path, monkeypatch, command, status, words):
    monkeypatch.chdir(tmp_path)

    def stored():
        files = {path for path in tmp_path.rglob("*") if not path.name.startswith("clawlive.db")}
        return files, small.json("runs"), small.json("release", "list")

    before = stored()
    assert words in small.run(*command.split()).refusal(status)
    assert stored() == before


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("CLAWLIVE_LEASE_SECONDS", "soon", "CLAWLIVE_LEASE_SECONDS is not valid"),
        ("CLAWLIVE_DATABASE_URL", "mysql://user:hunter2@db/x", "CLAWLIVE_DATABASE_URL must look like"),
        ("CLAWLIVE_STORAGE_URL", "floppy://a", "CLAWLIVE_STORAGE_URL cannot be used"),
        ("CLAWLIVE_HOME", f"{__file__}/home", "set CLAWLIVE_HOME"),
    ],
)
def test_a_bad_setting_is_named(empty, variable, value, words):
    empty.variables[variable] = value
    result = empty.run("runs")
    assert words in result.refusal(result.status or 1)
    assert "hunter2" not in result.stderr


def test_a_file_that_is_no_database_is_named_and_left_alone(empty):
    empty.home.mkdir()
    (database := empty.home / "clawlive.db").write_text("my notes " * 100)
    assert str(database) in empty.run("runs").refusal()
    assert database.read_text() == "my notes " * 100


def test_running_with_no_release_says_how_to_make_one(empty):
    assert "clawlive release build" in empty.run("run", "--agent", "oracle").refusal()


def test_every_command_takes_json():
    from typer.main import get_command

    def leaves(command):
        children = getattr(command, "commands", None)
        return [leaf for child in children.values() for leaf in leaves(child)] if children else [command]

    lacking = [
        each.name for each in leaves(get_command(app)) if not any("--json" in p.opts for p in each.params)
    ]
    assert lacking == []
