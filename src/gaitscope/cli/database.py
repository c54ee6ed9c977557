"""`build-db`, `enroll` and `forget`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaitscope.cli import terminal
from gaitscope.cli.options import ANY_INPUT, DatabaseFile, Inputs, Jobs, Scheduler, with_options
from gaitscope.cli.printing import count, show

if TYPE_CHECKING:
    from gaitscope.pipeline.jobs import Outcome


@with_options(ANY_INPUT)
def build_db(
    lists: Annotated[list[Path], typer.Argument(metavar="LIST.csv", help="Lists with the columns path and person.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="lab.db", help="The new database.")],
    force: Annotated[bool, typer.Option("--force", help="Replace an existing database.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Make a database of enrolled people from lists of recordings.

    A list's paths are relative to it. It may also have the columns speed_m_s, activity, view, fps and session.
    """
    from gaitscope.api import database

    with terminal.progress("enrolling", _note_repeat) as progress:
        outcomes = database.build_db(
            lists, output, force=force, jobs=jobs, scheduler=scheduler, progress=progress, **options
        )
    added = [outcome.value.recording for outcome in outcomes if outcome.value and outcome.value.added]
    show(f"{output}: {count(len(added), 'recording')} of {count(len({each.person for each in added}), 'person')}")
    terminal.finish(outcomes)


@with_options(ANY_INPUT)
def enroll(
    db: DatabaseFile,
    inputs: Inputs,
    person: Annotated[str, typer.Option(metavar="NAME", help="Who walks in all of them.")],
    view: Annotated[str | None, typer.Option(help="A name for a single camera's view.")] = None,
    session: Annotated[str | None, typer.Option(help="A name for the visit.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Add one person's recordings to a database."""
    from gaitscope.api.database import Database
    from gaitscope.pipeline.jobs import distinct
    from gaitscope.storage.lists import Entry
    from gaitscope.storage.names import person_name

    def show_enrolled(outcome: "Outcome[Any]") -> None:
        _note_repeat(outcome)
        if outcome.value and outcome.value.added:
            show(f"{outcome.input}: enrolled as {outcome.value.recording.person} ({outcome.value.recording.id})")

    entries = [Entry(path, person_name(person), view=view, session=session) for path in distinct(inputs)]
    with terminal.progress("enrolling", show_enrolled) as progress:
        outcomes = Database.open(db).enroll_all(entries, jobs=jobs, scheduler=scheduler, progress=progress, **options)
    terminal.finish(outcomes)


def forget(
    db: DatabaseFile,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A person, or one recording's id, name or path.")],
    recording: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this recording of the person: its id, name or path.")
    ] = None,
) -> None:
    """Remove a person, or one recording, from a database for good."""
    from gaitscope.api.database import Database

    removed = Database.open(db).forget(name, recording)
    show(f"{db}: forgot {count(len(removed), 'recording')} of {removed[0].person}.")
    show("Result folders, reports, the original recordings and copies of the database remain: delete those yourself.")


def _note_repeat(outcome: "Outcome[Any]") -> None:
    if outcome.value and not outcome.value.added:
        known = outcome.value.recording
        terminal.log.info("%s: already enrolled as %s (%s), so not added again.", outcome.input, known.name, known.id)
