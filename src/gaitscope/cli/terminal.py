"""What goes to standard error: notes, failures and progress."""

import io
import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from gaitscope.pipeline.jobs import Outcome, Progress

_PREFIXES = {logging.DEBUG: "debug", logging.INFO: "note", logging.WARNING: "warning", logging.ERROR: "error"}
log = logging.getLogger("gaitscope")


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from gaitscope.errors import naming
        from gaitscope.pipeline.jobs import current_input

        # sys.stderr is looked up each time, since a progress bar replaces it to keep notes above itself.
        message = naming(current_input.get(), _with_flags(self.format(record)))
        sys.stderr.write(f"{_PREFIXES[record.levelno]}: {message}\n")


def _with_flags(message: str) -> str:
    """The library names an option as Python does, `fps=` or `force=True`; here it is --fps or --force."""
    message = message.replace("is in the debug log", "`gaitscope --debug` prints")
    message = re.sub(r"`(\w+)=False`", r"`no_\1=`", message).replace("`camera_names=`", "--camera")
    return re.sub(r"`(\w+)=(?:True)?`", lambda option: "--" + option[1].replace("_", "-"), message)


def show_notes(*, quiet: bool, debug: bool) -> None:
    """Send the library's notes and warnings to standard error."""
    log.handlers = [_NoteHandler()]
    log.setLevel(logging.DEBUG if debug else logging.WARNING if quiet else logging.INFO)
    # When a run is cut short, joblib's advice on the tasks that were dropped is not for the user.
    warnings.filterwarnings("ignore", category=UserWarning, module="joblib.parallel")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot spell must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")


def show_failure(error: Exception) -> None:
    from gaitscope.pipeline.jobs import explain

    log.debug("failed", exc_info=error)
    sys.stderr.write(f"error: {_with_flags(explain(error))}\n")


@contextmanager
def progress(verb: str, show: Callable[[Any], None] | None = None) -> Iterator["Progress"]:
    """A callback for a batch. It reports bad inputs, passes good outcomes to `show`, and moves the progress bar."""
    with _bar(verb) as advance:

        def report(outcome: "Outcome[Any]", total: int) -> None:
            if outcome.status == "failed":
                log.error("%s", outcome.message)
            elif outcome.status == "skipped":
                log.info("skipped %s", outcome.message)
            elif show is not None:
                show(outcome)
            advance(total)

        yield report


def finish(outcomes: Sequence["Outcome[Any]"]) -> None:
    """Exit with 1 if an input failed, or if there was nothing but skipped ones."""
    statuses = [outcome.status for outcome in outcomes]
    if failures := statuses.count("failed"):
        if len(statuses) > 1:
            log.warning("%d of %d inputs failed.", failures, len(statuses))
        raise typer.Exit(1)
    if set(statuses) == {"skipped"}:
        log.error("no input holds a walk or a run.")
        raise typer.Exit(1)


@contextmanager
def _bar(verb: str) -> Iterator[Callable[[int], None]]:
    if not log.isEnabledFor(logging.INFO):
        yield lambda _: None
    elif sys.stderr.isatty():
        from rich import console, progress

        columns = (progress.TextColumn(verb), progress.BarColumn(), progress.MofNCompleteColumn())
        clocks = (progress.TimeElapsedColumn(), progress.TimeRemainingColumn())
        screen = console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)
        shared_screen = sys.stdout.isatty()
        with progress.Progress(*columns, *clocks, console=screen, transient=True, redirect_stdout=shared_screen) as bar:
            task = bar.add_task(verb, total=None)
            yield lambda total: bar.update(task, total=total, advance=1)
    else:
        yield _Counter(verb)


class _Counter:
    """Progress for a log file: a line now and then."""

    INTERVAL_S = 10

    def __init__(self, verb: str) -> None:
        self.verb, self.done, self.shown = verb, 0, time.monotonic()

    def __call__(self, total: int) -> None:
        self.done += 1
        if self.done < total and time.monotonic() - self.shown > self.INTERVAL_S:
            self.shown = time.monotonic()
            sys.stderr.write(f"{self.verb} {self.done} of {total}\n")
