"""From one camera's frames to the passes of its walker."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitscope.errors import InputError
from gaitscope.files import PathLike
from gaitscope.recognition.ssp import cycles, figures
from gaitscope.recognition.ssp.plot import similarity_plot
from gaitscope.recognition.ssp.templates import cut_templates, place_keypoints, windows
from gaitscope.recognition.ssp.walks import BODY_ROWS, USUAL_CADENCES, CameraWalk, Pass, halved
from gaitscope.video.folders import open_stream
from gaitscope.video.streams import Frame

if TYPE_CHECKING:
    from gaitscope.perception.cutouts import Cutout

log = logging.getLogger(__name__)

CADENCES = (35, 230)  # steps a minute, from a frail walk to a fast run
MIN_PLOT_STRIDES = 1.3  # in a shorter pass the plot hardly repeats
MIN_CONTRAST = 0.25  # of the lattice
MIN_LEG_MOTION = 0.03  # see `cycles.leg_motion`; from the front it is about 0.14, from the side 0.5
SIZE_TOLERANCE = 0.12  # of the height's trend, for half of the frames
GIRTHS = (0.06, 0.4)  # a silhouette's area over its height squared; a person's is about 0.18
TRUNK = 0.2  # heights to either side of the axis
IN_TRUNK = 0.85  # of the upper half's area, at least; swinging arms and a bag are the rest


class _NotAWalkError(Exception):
    """Why a mover is not taken for a walker."""


def read_walk(
    source: PathLike | Iterable[np.ndarray], fps: float | None = None, *, detector: str | None = None
) -> CameraWalk:
    """The passes in a video, a folder of numbered frames, or grey, BGR or boolean images in memory.

    `fps` times images; a video has its own time stamps. Without it the cadence is neither checked nor reported.
    `detector` is "learned" or "background"; by default the learned one, if its weights are here or can be fetched.
    """
    from gaitscope.perception.cutouts import USUAL_RATE_HZ, cutout_tracks  # loads Numba, which stored walks do not need

    if fps is not None and not 0 < fps < np.inf:
        raise InputError(f"A frame rate of {fps} is not possible. Give the frames a second, such as 25.")
    if isinstance(source, str | os.PathLike):
        name, frames = str(source), open_stream(Path(source), fps).read()
    else:
        name, frames = "the frames", _numbered(source, fps)
    return _walk(cutout_tracks(frames, name, detector), name, USUAL_RATE_HZ)


def _walk(tracks: Iterable[list["Cutout"]], name: str, usual_rate: float) -> CameraWalk:
    passes, refusals = [], Counter[str]()
    for cutouts in (part for track in tracks for part in figures.unbroken(track)):
        if len(cutouts) < figures.MIN_FRAMES:
            continue
        times = [cutout.time for cutout in cutouts if cutout.time is not None]
        rate = (len(times) - 1) / (times[-1] - times[0]) if times and times[-1] > times[0] else usual_rate
        for stretch in figures.straight_stretches([figures.measure(one) for one in cutouts], rate):
            try:
                passes.append(_pass(stretch))
            except _NotAWalkError as refusal:
                refusals[str(refusal)] += len(stretch)
    if not passes:
        cause = refusals.most_common(1)[0][0] if refusals else "nobody moves wholly inside the picture"
        raise InputError(
            f"{name}: no walker found ({cause}). Film the whole body for a stride or more, from a fixed camera."
        )
    return CameraWalk(_nearest(passes, name))


def _nearest(passes: list[Pass], name: str) -> tuple[Pass, ...]:
    """In order of time, without those during which a taller, so nearer, walker is in view."""
    kept: list[Pass] = []
    for one in sorted(passes, key=lambda one: -one.heights.mean()):
        if all(one.frames[0] >= other.frames[-1] or one.frames[-1] <= other.frames[0] for other in kept):
            kept.append(one)
    if len(kept) < len(passes):
        log.warning("%s: several people walk at once; only the nearest is used.", name)
    return tuple(sorted(kept, key=lambda one: one.frames[0]))


def _numbered(images: Iterable[np.ndarray], fps: float | None) -> Iterator[Frame]:
    for number, image in enumerate(map(np.asarray, images)):
        if image.dtype not in (np.bool_, np.uint8) or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
            raise InputError(
                f"Frame {number} is {image.dtype} of shape {image.shape}. "
                "Give bool or uint8 images of (rows, columns) or (rows, columns, 3)."
            )
        pixels = image * np.uint8(255) if image.dtype == np.bool_ else np.ascontiguousarray(image)
        yield Frame(number, number / fps if fps else None, pixels)


def _pass(stretch: list[figures.Figure]) -> Pass:
    centres, heights = windows(stretch)
    silhouettes, greys = cut_templates(stretch, centres, heights)
    first, last = stretch[0].cutout, stretch[-1].cutout
    times = None if first.time is None or last.time is None else np.linspace(first.time, last.time, len(stretch))
    if np.median(np.abs([figure.height for figure in stretch] / heights - 1)) > SIZE_TOLERANCE:
        raise _NotAWalkError("what moves does not keep its shape")
    keypoints = place_keypoints(stretch, centres, heights)
    if keypoints is None and not _is_upright(silhouettes):
        raise _NotAWalkError("what moves is not shaped like a person")
    size = np.array(first.frame_size)
    return Pass(
        frames=np.array([figure.cutout.number for figure in stretch]),
        times=times,
        phases=_phases(halved(silhouettes) > 127, None if times is None else 1 / (times[1] - times[0])),
        silhouettes=silhouettes,
        greys=greys,
        centres=(centres - (size - 1) / 2) / size[1],
        heights=heights / size[1],
        keypoints=keypoints,
    )


def _is_upright(silhouettes: np.ndarray) -> bool:
    """Whether there is a body of a person's bulk, whose upper half keeps near its axis."""
    mean = silhouettes.mean(axis=0) / 255
    rows, columns = mean.shape
    upper = mean[: rows // 2].sum(axis=0)
    near_axis = np.abs(np.arange(columns) - columns / 2) < TRUNK * BODY_ROWS
    return bool(GIRTHS[0] < mean.sum() / BODY_ROWS**2 < GIRTHS[1] and upper[near_axis].sum() > IN_TRUNK * upper.sum())


def _phases(templates: np.ndarray, rate: float | None) -> np.ndarray:
    phases = cycles.phases_from_legs(templates)
    if phases is None or np.ptp(phases) > MIN_PLOT_STRIDES:
        phases = _phases_from_plot(templates, rate)
    cadence = np.mean(USUAL_CADENCES) if rate is None else 120 * rate * np.diff(phases).mean()
    if not CADENCES[0] <= cadence <= CADENCES[1]:
        raise _NotAWalkError(
            f"a cadence of {cadence:.0f} steps a minute is not a person's {CADENCES[0]} to {CADENCES[1]}"
        )
    is_usual = USUAL_CADENCES[0] <= cadence <= USUAL_CADENCES[1]  # an odd rhythm needs clearer legs to be believed
    if cycles.leg_motion(templates, phases) < MIN_LEG_MOTION * (1 if is_usual else 2):
        raise _NotAWalkError("what moves has no stepping legs")
    return phases


def _phases_from_plot(templates: np.ndarray, rate: float | None) -> np.ndarray:
    plot = similarity_plot(templates)
    lattice = cycles.fit_lattice(plot)
    if lattice.contrast < MIN_CONTRAST:
        raise _NotAWalkError("what moves does not repeat like a gait")
    strides = cycles.possible_strides(templates, lattice.spacing)
    if rate is not None:  # where the legs leave it open, a usual cadence is the likelier
        strides.sort(key=lambda stride: not USUAL_CADENCES[0] <= 120 * rate / stride <= USUAL_CADENCES[1])
    if len(plot) <= strides[0] + 1:
        raise _NotAWalkError("nobody is wholly in view for a stride")
    return cycles.stride_phases(plot, templates, lattice.spacing, strides[0])
