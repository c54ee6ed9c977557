"""Running one job over many inputs: in threads, in processes or on a Dask cluster. A bad input stops no other."""

import atexit
import gc
import logging
import os
import queue
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from logging.handlers import QueueHandler
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from gaitscope.errors import GaitscopeError, InputError, NotARecordingError, StaticTrialError, naming
from gaitscope.files import PathLike
from gaitscope.storage.names import absolute

Value = TypeVar("Value")
Status = Literal["ok", "skipped", "failed"]

CONNECT_TIMEOUT_S = 10
MANY_FILES = 100  # from this many mocap files, worker processes repay the second that they take to start
# Workers already fill the cores, so JAX's and OpenCV's own threads would only get in each other's way.
ONE_THREAD = {"PJRT_NPROC": "1", "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0", "OPENCV_FOR_THREADS_NUM": "1"}
# The input that this thread works on, so that a handler can say which one a note is about.
current_input: ContextVar[Path | None] = ContextVar("current_input", default=None)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """What became of one input."""

    input: Path
    status: Status
    value: Value | None = None
    message: str = ""  # why it failed or was skipped


# Called as each input finishes, with its outcome and the number of inputs in all.
Progress = Callable[[Outcome[Any], int], None]
# An input, and what to do with it. The function must be picklable to leave this process.
Task = tuple[Path, Callable[[Path], Value]]


def distinct(inputs: Iterable[PathLike]) -> list[Path]:
    """The inputs in their order, each once. A lone path counts as a list of one."""
    unique: dict[Path, Path] = {}
    for path in map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        unique.setdefault(absolute(path), path)
    return list(unique.values())


def attempt(path: Path, work: Callable[[Path], Value]) -> Outcome[Value]:
    """Do the work, turning any failure into an outcome whose message names the input."""
    token = current_input.set(path)
    try:
        return Outcome(path, "ok", work(path))
    except (StaticTrialError, NotARecordingError) as error:
        return Outcome(path, "skipped", message=naming(path, str(error)))
    except Exception as error:
        log.debug("failed", exc_info=True)
        return Outcome(path, "failed", message=naming(path, explain(error)))
    finally:
        current_input.reset(token)


def explain(error: Exception) -> str:
    """One message for any error, expected or not."""
    if isinstance(error, GaitscopeError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "ran out of memory. Close other programs, run fewer jobs at a time, or cut the recording into shorter ones."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'a file'}: {error.strerror}. Check the path, its permissions and the free space."
    return f"unexpected {type(error).__name__}: {error}. Report its traceback, which is in the debug log."


def brief(error: Exception) -> str:
    """Another library's error, on one short line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def run_tasks(
    tasks: Sequence[Task[Value]],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    processes: bool = False,
    ordered: bool = True,
) -> Iterator[Outcome[Value]]:
    """Each task's outcome, in the tasks' order or as they finish.

    `jobs` at a time run in threads (by default, one a core) or, for work that holds the GIL, in fresh `processes`.
    With a `scheduler`, they run on that Dask cluster, whose workers must see the inputs at the same paths.
    """
    if not tasks or (scheduler is None and (jobs == 1 or len(tasks) == 1)):
        yield from (attempt(*task) for task in tasks)
        return
    from joblib import Parallel, cpu_count, delayed

    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(_cluster(scheduler))
            settings: dict[str, Any] = {"n_jobs": jobs or -1, "batch_size": 1}
        else:
            # loky starts fresh interpreters; a forked copy of this one would deadlock in JAX.
            settings = {"n_jobs": min(jobs or cpu_count(), len(tasks)), "backend": "loky" if processes else "threading"}
            if processes:
                # loky takes a worker's first import of JAX for a leak, and replaces it. No input is lost.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                settings |= {"initializer": _prepare_worker, "batch_size": "auto" if len(tasks) >= MANY_FILES else 1}
        run = _run_elsewhere if processes or scheduler else _run_here
        parallel = Parallel(return_as="generator" if ordered else "generator_unordered", **settings)
        calls = (delayed(run)(path, absolute(path), work) for path, work in tasks)
        try:
            for outcome, notes in parallel(calls):
                for level, note in notes:
                    log.log(level, "%s", naming(outcome.input, note))
                yield outcome
        except Exception as error:  # `attempt` holds back the inputs' own errors, so this one is the workers'
            raise InputError(
                f"the workers stopped ({brief(error)}). "
                "They may have run out of memory, or lack this version of gaitscope. Run again, or one job at a time."
            ) from error


Finished = tuple[Outcome[Any], list[tuple[int, str]]]


def collect_garbage_rarely() -> None:
    """For a process of our own: importing JAX and Numba makes so many objects that collections take a tenth of it."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and as long again at exit


def _prepare_worker() -> None:
    os.environ.update(ONE_THREAD, JAX_PLATFORMS="cpu")  # each worker would claim most of a GPU's memory
    collect_garbage_rarely()


def _run_here(path: Path, _: Path, work: Callable[[Path], Any]) -> Finished:
    return attempt(path, work), []


def _run_elsewhere(path: Path, full_path: Path, work: Callable[[Path], Any]) -> Finished:
    """In a worker, which has its own working folder and no terminal: its notes travel back with the outcome."""
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handler = QueueHandler(records)
    handler.addFilter(lambda _: current_input.get() == full_path)
    logger = logging.getLogger("gaitscope")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        outcome = replace(attempt(full_path, work), input=path)
    finally:
        logger.removeHandler(handler)
    notes = [records.get() for _ in range(records.qsize())]
    return outcome, [(note.levelno, note.getMessage().removeprefix(f"{full_path}: ")) for note in notes]


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "a scheduler needs Dask. Install gaitscope with its extra: pip install '.[cluster]'"
        ) from error
    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers there. Give the address that `dask scheduler` printed."
        ) from error
    with client, parallel_config(backend="dask"):
        yield
