"""Whether a recording shows gait at all, judged in leg lengths so that its unit does not matter."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gaitscope.body_model.motion import Motion
from gaitscope.body_model.skeleton import SEGMENTS, SIDES
from gaitscope.gait.activity import GRAVITY_M_S2
from gaitscope.mocap.recording import MocapError
from gaitscope.mocap.vectors import UP, across, dot, norm, seen, unit

_SWAY = 0.12  # leg lengths: no point of someone who stands still ranges farther
_JITTER, _SWAY_PER_S = 0.01, 0.3  # nor farther than this in a short time, unlike in a snippet of a walk
_SHORTEST_SWING = 0.25  # leg lengths by which even a shuffle changes one ankle's lead over the other
_SHORTEST_WAY = 0.5  # leg lengths; a body that travels less is on a treadmill or stays where it is
_MIN_PASSES = 2  # of one foot past the other, on a treadmill
_MAX_SIDEWAYS = 0.8  # the spread of the feet's distance from side to side, over that from front to back
_FLAT = 0.0005  # leg lengths RMS out of one plane; a real walk sways twenty times as much
# Pace is steps a second times the square root of leg length over gravity: 0.55 in an ordinary walk at any size.
_MAX_WALKING_PACE = 1.05  # 215 steps a minute for an adult, past race walking and festination
_MAX_PACE = 1.55  # 315 steps a minute, past any sprinter
_MAX_STEP_PER_PACE = 4.2  # leg lengths; about 1.4 at ease, and 3 for adults told to walk at 0.3 m/s


@dataclass(frozen=True)
class Stepping:
    steps_hz: float
    walking: bool  # the hips are highest as the feet pass each other; in running they are lowest


def stands_still(paths: Iterable[np.ndarray], leg: float, duration_s: float) -> bool:
    """Most of these points stay in place, so that a stray marker does not count."""
    ranges = [norm(np.ptp(path[seen(path)], axis=0)) for path in paths if seen(path).any()]
    return bool(np.percentile(ranges, 90) <= min(_SWAY, _JITTER + _SWAY_PER_S * duration_s) * leg)


def check_depth(paths: Iterable[np.ndarray], leg: float) -> None:
    """One camera's keypoints are saved as 3D points that never move in depth."""
    moves = np.concatenate([path[seen(path)] - path[seen(path)].mean(axis=0) for path in paths if seen(path).any()])
    if np.linalg.eigvalsh(moves.T @ moves / len(moves))[0] < (_FLAT * leg) ** 2:
        raise MocapError(
            "its points move in one flat plane, so it is a 2D recording. Give a 3D one, or track the video itself."
        )


def check_gait(motion: Motion) -> None:
    lead = _lead(motion)
    travels = norm(np.ptp(motion.root[:, :2], axis=0)) > _SHORTEST_WAY * motion.leg_length
    if not len(lead) or np.ptp(lead) < _SHORTEST_SWING or not (travels or _on_treadmill(motion, lead)):
        raise MocapError("not gait: the feet take no steps that carry the body along. Give a walk or a run.")
    sideways = dot(motion.point("left_ankle") - motion.point("right_ankle"), np.cross(UP, _forward(motion)))
    if np.std(sideways[_both_legs(motion)]) > _MAX_SIDEWAYS * np.std(lead) * motion.leg_length:
        raise MocapError("not gait: the legs swing sideways, as in balancing or side steps. Give a walk or a run.")


def check_pace(motion: Motion, *, rate_given: bool) -> None:
    """Gravity bounds how quickly legs of a given length step, so a wrong frame rate shows.

    Long, slow steps are only improbable, so they pass once the user has given the rate.
    """
    lead, stepping = _lead(motion), measure_stepping(motion)
    times = motion.times[_both_legs(motion)]
    # The slower steps, since a runner who brakes takes a few very quick ones.
    steps_hz = 1 / np.percentile(np.diff(times[_passes(lead)]), 75) if stepping else _swing_hz(times, lead)
    pace = steps_hz * np.sqrt(motion.leg_length / GRAVITY_M_S2)
    step = np.ptp(np.percentile(lead, [2, 98])) / 2
    if pace > (_MAX_WALKING_PACE if stepping and stepping.walking else _MAX_PACE):
        fault = "too high"
    elif stepping and not rate_given and step > _MAX_STEP_PER_PACE * pace * stepping.steps_hz / steps_hz:
        fault = "too low"
    else:
        return
    raise MocapError(
        f"its frame rate, {1 / np.median(np.diff(motion.times)):.4g} Hz, must be {fault}: it gives {60 * steps_hz:.0f} "
        f"steps a minute, each {step * motion.leg_length:.2f} m long. Give the true rate with `fps=`."
    )


def _swing_hz(times: np.ndarray, lead: np.ndarray) -> float:
    """Steps a second from less than a step: the ankles' lead is about a sinusoid, whose middle half takes a third."""
    low, high = lead.min() + np.ptp(lead) * np.array([0.25, 0.75])
    below, above = times[lead <= low], times[lead >= high]
    return 1 / (3 * np.abs(below[:, None] - above[[0, -1]]).min())


def _on_treadmill(motion: Motion, lead: np.ndarray) -> bool:
    """The feet take turns, and the lower one is carried along. In exercises on the spot it stays."""
    left, right = motion.point("left_ankle"), motion.point("right_ankle")
    moves = np.where(left[1:, 2:] < right[1:, 2:], np.diff(left, axis=0), np.diff(right, axis=0))
    carried = np.cumsum(dot(moves, _forward(motion)[1:])) / motion.leg_length
    return len(_passes(lead)) >= _MIN_PASSES and np.ptp(carried) > np.ptp(lead) / 2


def measure_stepping(motion: Motion) -> Stepping | None:
    """None for less than a whole step."""
    lead = _lead(motion)
    times, height = motion.times[_both_legs(motion)], motion.root[_both_legs(motion), 2]
    passes = times[_passes(lead)]
    if len(passes) < 2:
        return None
    # Step by step, since a runner who stood upright before would otherwise seem highest with the feet together.
    rising = [
        np.cov(np.diff(height[start:end]), np.diff(np.abs(lead[start:end])))[0, 1] > 0
        for start, end in pairwise(_passes(lead))
        if end - start > 2
    ]
    return Stepping(1 / np.median(np.diff(passes)), walking=sum(rising) < len(rising) / 4)


def _passes(lead: np.ndarray) -> np.ndarray:
    """The rows at which one foot has clearly overtaken the other."""
    middle = np.mean(np.percentile(lead, [5, 95]))
    clear = np.flatnonzero(np.abs(lead - middle) > _SHORTEST_SWING / 2)
    return clear[1:][np.diff(np.sign(lead[clear] - middle)) != 0]


def _both_legs(motion: Motion) -> np.ndarray:
    return motion.confidence[:, [SEGMENTS.index(f"{side}_shank") for side in SIDES]].min(axis=1) > 0


def _lead(motion: Motion) -> np.ndarray:
    """How far the left ankle is ahead of the right."""
    ahead = dot(motion.point("left_ankle") - motion.point("right_ankle"), _forward(motion))
    return ahead[_both_legs(motion)] / motion.leg_length


def _forward(motion: Motion) -> np.ndarray:
    return np.nan_to_num(unit(across(motion.orientations[:, 0, :, 0], UP)))
