"""`identify` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaitscope.cli import terminal
from gaitscope.cli.options import (
    ANY_INPUT,
    DatabaseFile,
    Inputs,
    Jobs,
    Json,
    Method,
    MethodName,
    Parameters,
    Scheduler,
    method_parameters,
    with_options,
)
from gaitscope.cli.printing import count, gait_phrase, show, show_json

if TYPE_CHECKING:
    from gaitscope.api.evaluation import Evaluation
    from gaitscope.pipeline.identification import Identification

_NEAREST_SHOWN = 3
_CONFUSIONS_SHOWN = 10
# field: (its label, its format)
_FIGURES = {
    "rank_1": ("rank-1", "{:.1%}"),
    "rank_5": ("rank-5", "{:.1%}"),
    "equal_error_rate": ("equal error rate", "{:.1%}"),
    "accepted": ("enrolled, rightly named", "{:.1%}"),
    "strangers_unknown": ("strangers called unknown", "{:.1%}"),
    "false_accept_rate": ("false accepts", "{:.1%}"),
    "confident_right": ("right when 90% sure", "{:.1%}"),
    "speed_error_m_s": ("style speed's error, m/s", "{:.3f}"),
    "activity_right": ("activity right", "{:.1%}"),
}


@with_options(ANY_INPUT)
def identify(
    db: DatabaseFile,
    inputs: Inputs,
    method: MethodName = Method.BEST,
    param: Parameters = None,
    top: Annotated[int, typer.Option(min=1, help="The most people in a JSON ranking.")] = 20,
    together: Annotated[
        bool, typer.Option("--together", help="Take the inputs for walks of one person, and give one answer.")
    ] = False,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Say who is walking, how sure that is, and how fast they go.

    Prints one line an input. Someone who is not enrolled is unknown.
    """
    parameters = method_parameters(method, param)
    from gaitscope.api.database import Database

    def show_answer(outcome: Any) -> None:
        show_json(vars(outcome.value)) if as_json else show(_answer(outcome.value))

    options |= {"method": method.value, "parameters": parameters, "top": top, "jobs": jobs, "scheduler": scheduler}
    with terminal.progress("identifying", show_answer) as progress:
        outcomes = Database.open(db).identify_all(inputs, together=together, progress=progress, **options)
    terminal.finish(outcomes)


@with_options(ANY_INPUT)
def evaluate(
    gallery: Annotated[Path, typer.Argument(metavar="LIST.csv", help="The recordings to enrol.")],
    probes: Annotated[
        Path | None, typer.Option(metavar="LIST.csv", help="Test these, and leave nothing out in turn.")
    ] = None,
    within: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare only rows with the same value here, such as view.")
    ] = None,
    method: MethodName = Method.BEST,
    param: Parameters = None,
    no_packaged: Annotated[
        bool, typer.Option("--no-packaged", help="Learn from the list alone, without the packaged statistics.")
    ] = False,
    as_json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Measure how well the people in a list are recognised.

    Each trial, or each person's session, is left out in turn. --json adds every probe's distances.
    """
    parameters = method_parameters(method, param)
    from gaitscope.api import evaluation

    options |= {"method": method.value, "parameters": parameters, "jobs": jobs, "scheduler": scheduler}
    with terminal.progress("reading") as progress:
        figures = evaluation.evaluate(
            gallery, probes, within=within, packaged=not no_packaged, progress=progress, **options
        )
    show_json(vars(figures)) if as_json else show(_table(figures))
    if failed := [outcome for outcome in figures.left_out if outcome.status == "failed"]:
        terminal.log.warning("the figures leave out %s that failed.", count(len(failed), "recording"))
        raise typer.Exit(1)


def _answer(found: "Identification") -> str:
    from gaitscope.recognition.scoring import in_words

    nearest = [f"{each.person} {each.distance:.2f}" for each in found.ranking[:_NEAREST_SHOWN]]
    styled = "" if found.style_speed_m_s is None else f", {found.style_speed_m_s:.2f} m/s by style"
    if found.person is None:
        who, nearest[0] = "unknown", f"{nearest[0]} ({in_words(found.probability)})"
    else:
        who = f"{found.person} ({in_words(found.probability)})"
    inputs = f"{found.input}" + (f" and {found.walks - 1} more" if found.walks > 1 else "")
    gait = gait_phrase(vars(found)) + styled
    return f"{inputs}: {who}; {gait}; nearest: {', '.join(nearest)} (limit {found.threshold:.2f})"


def _table(figures: "Evaluation") -> str:
    people = {probe.person for probe in figures.probes}
    lines = [f"{figures.method}: {count(len(figures.probes), 'probe')} of {count(len(people), 'person')}"]
    lines.append(f"{'':26}{'value':>7}  {'95% interval':18}probes")
    for field, (label, form) in _FIGURES.items():
        if (estimate := getattr(figures, field)) is not None:
            interval = f"{form.format(estimate.low)} to {form.format(estimate.high)}"
            lines.append(f"{label:26}{form.format(estimate.value):>7}  {interval:18}{estimate.count}")
    if "false_accept_rate" in figures.parameters:
        for point in figures.operating_points:
            named, wrong = (f"{each.value:.0%}" if each else "–" for each in (point.accepted, point.false_accept_rate))
            lines.append(
                f"false_accept_rate={point.setting:<6g} would name {named} of the enrolled, {wrong} of strangers"
            )
    if figures.packaged:
        lines.append("The packaged statistics were used. They flatter people whom they were learnt from.")
    else:
        lines.append("No packaged statistics were used.")
    for each in figures.confusions[:_CONFUSIONS_SHOWN]:
        lines.append(f"{each.person} was taken for {each.taken_for} {count(each.count, 'time')}")
    if (more := len(figures.confusions) - _CONFUSIONS_SHOWN) > 0:
        lines.append(f"--json has {count(more, 'more confusion')}")
    return "\n".join(lines)
