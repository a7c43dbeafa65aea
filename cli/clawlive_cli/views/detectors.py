"""A detector's training, figures and predictions, as a person reads them."""

from pathlib import Path

from clawlive.canonical import Json

from ..output import percent, say, span, table
from .labels import spending

_FIGURES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_FIGURES |= {"macro_f1": "Macro-F1", "auc": "AUC", "flag_rate": "Flag rate"}


def show_training(report: Json, output: Path) -> None:
    say(f"Trained on {_counted(report)}, and saved in {output}.")
    _show_left_out(report)
    if not report["evaluation"]:
        return say(
            f"Nothing was held out. Measure it on another set: clawlive detector eval FILE -d {output}"
        )
    say(f"\nHeld out by {report['held_out_by']}: {', '.join(report['held_out'])}.")
    return show_evaluation(report["evaluation"])


def show_predictions(rows: list[Json], target: str) -> None:
    if flagged := sorted((row for row in rows if row["flagged"]), key=lambda row: -row["score"]):
        table(
            ["Trajectory", "Score", "Onset", "Categories"],
            (
                [row["id"], _figure(row["score"]), row["onset"], ", ".join(row["categories"].values())]
                for row in flagged
            ),
        )
    say(f"{len(flagged):,} of {len(rows):,} flagged as {target}.")


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _counted(report: Json) -> str:
    made = f", {report['model_labelled']:,} model-labelled" if report["model_labelled"] else ""
    return f"{report['trajectories']:,} trajectories ({report['positives']:,} {report['target']}{made})"


def _show_left_out(report: Json) -> None:
    if report["left_out"]:
        say(f"Left out: {', '.join(f'{count:,} {cause}' for cause, count in report['left_out'].items())}.")


def show_evaluation(report: Json) -> None:
    say(f"Measured on {_counted(report)}.")
    _show_left_out(report)
    if report["repeats"]:
        say(f"{report['repeats']:,} of them repeat another's steps, and count again.", "yellow")
    rows = []
    for result in report["results"]:
        if result["metrics"]:
            rows.append((result["detector"], result["answered"], result["metrics"]))
            if result["unanswered"]:
                rows.append(("  flag everything, on those", result["answered"], result["flag_everything"]))
    rows.append(("flag everything", report["trajectories"], report["flag_everything"]))
    cells = ([name, count, *(_figure(figures[each]) for each in _FIGURES)] for name, count, figures in rows)
    table(["Detector", "Answered", *_FIGURES.values()], cells)
    for result in report["results"]:
        say(f"\n{result['detector']}", "bold")
        for line in _details(result):
            say(f"  {line}")


def _details(result: Json) -> list[str]:
    lines = list(result["notes"])
    if "model_review" in result:
        lines.append(spending(result["model_review"]))
    lines += [f"{count:,} times: {problem}" for problem, count in result["problems"].items()]
    if not (metrics := result["metrics"]):
        return [*lines, "It answered for no trajectory, so it has no figures."]
    gain = f"F1 against flagging everything: {metrics['f1'] - result['flag_everything']['f1']:+.3f}"
    interval = metrics["f1_gain_interval"]
    lines.append(f"{gain} (95% interval {span(interval, '{:+.3f}'.format)})" if interval else gain)
    if result["unanswered"]:
        worst = _figure(metrics["f1_if_unanswered_are_wrong"])
        lines.append(f"F1 if the {result['unanswered']:,} with no answer count as wrong: {worst}")
    for axis, found in metrics["axes"].items():
        if found:
            lines.append(
                f"{axis}: {percent(found['accuracy'])} right of {found['count']:,}; "
                f"the commonest category is {percent(found['commonest_share'])} of them"
            )
    if subtypes := metrics["subtypes"]:
        lines.append(
            f"By class: accuracy {_figure(subtypes['accuracy'])}, macro-F1 {_figure(subtypes['macro_f1'])}"
        )
        lines += [f"  F1 {_figure(score)} {name}" for name, score in subtypes["f1"].items()]
    if onset := metrics["onset"]:
        lines.append(
            f"Onset: {onset['mean_error']:.2f} steps off on average, "
            f"{percent(onset['exact'])} exact, of {onset['count']:,}"
        )
    return lines
