"""`clawlive detector`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from clawlive.canonical import Json, encode
from clawlive.errors import UsageError
from clawlive.labelling.label import Target
from clawlive.labelling.options import DEFAULT_CHARS, DEFAULT_JOBS, Options

from .. import trajectories
from ..options import AsJson
from ..output import note, print_json, progress
from ..views.detectors import show_evaluation, show_predictions, show_training

app = Typer(
    name="detector", help="Train and measure detectors of anomalies and unsafe acts.", no_args_is_help=True
)

Which = Annotated[Target | None, Option(help="The label to go by, if the set has both.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Decides the split and the sample.")]


@app.command()
def train(
    sources: trajectories.Sources,
    output: Annotated[Path, Option("--output", "-o", help="The folder to save the detector in.")],
    target: Which = None,
    hold_out: Annotated[
        Literal["auto", "template", "agent", "none"],
        Option(help="What to keep back whole, and measure on. `auto` takes templates, or else agents."),
    ] = "auto",
    share: Annotated[float, Option(help="The share of the templates or agents to keep back.")] = 0.3,
    seed: Seed = 1,
    limit: Annotated[
        int | None, Option(min=2, help="Train on so many at most, and measure on as many.")
    ] = None,
    features: Annotated[
        str | None,
        Option(help="Any of behaviour, rules and words, with commas. The default is the first two."),
    ] = None,
    lora: Annotated[
        str | None, Option(metavar="MODEL", help="Train LoRA on this Hugging Face model or folder instead.")
    ] = None,
    epochs: Annotated[int | None, Option(help="For LoRA. The default is 2.")] = None,
    max_tokens: Annotated[int | None, Option(help="For LoRA. The default is 2,048.")] = None,
    rank: Annotated[int | None, Option(help="For LoRA. The default is 8.")] = None,
    learning_rate: Annotated[float | None, Option(help="For LoRA. The default is 0.0003.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the detector that is in the folder.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fit a detector on the labels of high confidence, and measure it on what was held out."""
    from clawlive.detector import training
    from clawlive.detector.features import views_named
    from clawlive.detector.lora import plan_lora

    if not 0 < share < 1:
        raise UsageError(f"--share {share:g} is not between 0 and 1; give one such as 0.3")
    tuning = {"epochs": epochs, "max_tokens": max_tokens, "rank": rank, "learning_rate": learning_rate}
    if lora is None and any(value is not None for value in tuning.values()):
        raise UsageError("--epochs, --max-tokens, --rank and --learning-rate are for LoRA; add --lora MODEL")
    if lora is not None and features is not None:
        raise UsageError("LoRA reads the log itself; leave out --features")
    views, plan = views_named(features), None if lora is None else plan_lora(lora, **tuning)
    records, skipped = trajectories.read_all(sources)
    with progress("Trajectories") as move:
        report = training.train(
            records,
            output,
            target=target,
            hold_out=hold_out,
            share=share,
            seed=seed,
            limit=limit,
            views=views,
            lora=plan,
            replace=force,
            progress=move,
        )
    print_json(report | {"skipped": skipped}) if as_json else show_training(report, output)


@app.command("eval")
def evaluate(
    sources: trajectories.Sources,
    detectors: Annotated[
        list[str] | None,
        Option(
            "--detector",
            "-d",
            help="`rules` (the default), a folder, openai:MODEL or anthropic:MODEL. It can be repeated.",
        ),
    ] = None,
    target: Which = None,
    unseen: Annotated[
        Literal["template", "agent"] | None, Option(help="Keep only those that no detector was trained on.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Measure on a sample of so many.")] = None,
    seed: Seed = 1,
    predictions: Annotated[Path | None, Option(help="Also write each answer here, as JSON lines.")] = None,
    base_url: trajectories.BaseUrl = None,
    jobs: trajectories.Jobs = DEFAULT_JOBS,
    max_chars: trajectories.MaxChars = DEFAULT_CHARS,
    setting: trajectories.Setting = None,
    budget: trajectories.Budget = None,
    token_budget: trajectories.TokenBudget = None,
    retry_unreadable: trajectories.RetryUnreadable = False,
    as_json: AsJson = False,
) -> None:
    """Score detectors or guards on a labelled set, beside flagging everything."""
    from clawlive.detector import evaluation
    from clawlive.store.files import write_atomically

    if predictions:
        trajectories.require_writable(predictions, sources)
    records, skipped = trajectories.read_all(sources)
    answers: list[Json] = []
    with progress("Trajectories") as move:
        report = evaluation.evaluate(
            records,
            detectors or ["rules"],
            target=target,
            unseen=unseen,
            limit=limit,
            seed=seed,
            options=Options(base_url, jobs, max_chars, setting, budget, token_budget, retry_unreadable),
            progress=move,
            on_prediction=answers.append,
        )
    if predictions:
        write_atomically(predictions, b"".join(encode(answer) + b"\n" for answer in answers))
    if as_json:
        print_json(report | {"skipped": skipped})
    else:
        show_evaluation(report)
    if failed := sum(each.get("model_review", {}).get("failed", 0) for each in report["results"]):
        note(f"error: requests failed for {failed:,} trajectories; run this again to resume")
        raise Exit(1)


@app.command()
def apply(
    detector: Annotated[Path, Argument(help="A folder that `detector train` made.")],
    sources: trajectories.Sources,
    as_json: AsJson = False,
) -> None:
    """Use a trained detector on trajectories, which need no labels."""
    from clawlive.detector import saved

    trained = saved.load(detector)
    records, skipped = trajectories.read_all(sources)
    with progress("Trajectories") as move:
        answers = trained.predict([record.trajectory for record in records], move)
    rows = [
        {"id": record.trajectory.id, **asdict(each)} for record, each in zip(records, answers, strict=True)
    ]
    if trained.stale:
        note(saved.STALE)
    if as_json:
        return print_json({"target": trained.card.target, "trajectories": rows, "skipped": skipped})
    return show_predictions(rows, trained.card.target)
