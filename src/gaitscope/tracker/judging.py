"""Whether a fit may be called a walk: how well it explains the images, and whether a body could keep its pace.

The pose that is returned is judged by all that the cameras saw, against the same limits, whichever terms fitted it.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitscope import gait
from gaitscope.body_model import Motion
from gaitscope.body_model.anatomy import PART_SEGMENTS, SIZE_TO_STATURE
from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.perception.keypoints import both
from gaitscope.tracker.intersection import ray_slots
from gaitscope.tracker.keypoint_offsets import ATTACHED_KEYPOINTS
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.options import STATURES_M

ON_BODY_M = 0.05  # an outline this close to the skin is explained by it
MIN_TRUE = 0.2  # of an outline must border on background for its error to be told
FULL_SUPPORT = 6.0  # residuals on a segment that give it a confidence of one half
KEYPOINT_SUPPORT = 3.0  # what one keypoint is worth in those
# With keypoints: how far knees and ankles may lie from them, in a typical frame and in all but the worst 15%.
MAX_LEG_ERRORS_M = (0.055, 0.12)
# A detector may misplace arms, and clothes may hang loosely, but a body that misses both by more than this is wrong.
MAX_KEYPOINT_ERROR_M, MAX_OUTLINE_ERROR_M = 0.045, 0.0135
MAX_UNEXPLAINED_IN_CLOTHES = 0.25  # a coat or a bag leaves up to a sixth of the outline
# Without them only a close fit shows that the limbs are the right ones: the most unexplained, unsupported and metres.
_SILHOUETTE_LIMITS = np.array([0.12, 0.06, 0.011])
SILHOUETTES_ONLY = 0.65  # those shrink to this share where no depth backs the masks up
WORST_QUARTER = 1.5  # and are this much wider for the worst quarter of the sightings
MAX_DEPARTURE_RAD = np.radians(15)  # over all angles, for a fifth of the time; a sprint start has 10°, a jump 20°
USUAL_STATURES_M = (1.48, 2.05)  # few adults lie outside
COARSEST_PIXEL_M = 0.025
MIN_LEGS_SEEN = 0.25  # of the knots
_LEGS = [index for index, name in enumerate(SEGMENTS) if name.endswith(("thigh", "shank"))]
_LEG_KEYPOINTS, _JOINT_KEYPOINTS = both("knee", "ankle"), both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_TO_SEGMENTS = np.eye(len(SEGMENTS))

MAX_WALKING_CADENCE, MAX_RUNNING_CADENCE = 190, 330  # steps a minute, a little over a toddler's and a sprinter's
# A leg swings like a pendulum, so even the slowest patients, who pause between steps, swing it within this time.
MAX_SWING_S = 0.9
MIN_SWING_LEGS = 0.6  # a shorter movement of one foot past the other is a shuffle, which may take any time


class FitScores(NamedTuple):
    """One value a sighting; NaN where it cannot be told."""

    unexplained: np.ndarray  # the share of its outline that is far from the body's
    unsupported: np.ndarray  # the share of the body's outline that lies on background
    outline_errors: np.ndarray  # the median, in metres
    depth_errors: np.ndarray
    keypoint_errors: np.ndarray  # the mean over the large joints
    leg_errors: np.ndarray  # the same over knees and ankles


def score(fit: Linearisation) -> FitScores:
    surface, (errors, confidence) = fit.residuals["surface"], fit.residuals["keypoints"]
    misses = surface["outline"].values
    true = np.array(
        [one.outline_is_true[ray_slots(len(one.outline), misses.shape[1])[0]] for one in fit.problem.sightings]
    )
    misses = np.where(true, np.abs(misses), misses)
    told = np.ma.array(misses, mask=~true | (true.mean(1, keepdims=True) < MIN_TRUE))
    depths = np.full(len(misses), np.nan)
    if "points" in surface:
        has_points = np.isfinite([one.depth for one in fit.problem.sightings])
        depths[has_points] = np.median(np.abs(surface["points"].values[has_points]), axis=1)
    joints, legs = (
        np.ma.array(errors[:, some], mask=confidence[:, some] < 0.5).mean(1).filled(np.nan)
        for some in (_JOINT_KEYPOINTS, _LEG_KEYPOINTS)
    )
    unexplained, unsupported = (misses > ON_BODY_M).mean(1), (surface["containment"].values > ON_BODY_M / 2).mean(1)
    return FitScores(unexplained, unsupported, np.ma.median(told, axis=1).filled(np.nan), depths, joints, legs)


def segment_confidence(fit: Linearisation) -> np.ndarray:
    """(knots, segments): 0 where no sighting is near, and toward 1 as more residuals rest on the segment."""
    state, surface = fit.state, fit.residuals["surface"]
    seen = KEYPOINT_SUPPORT * (fit.residuals["keypoints"][1] > 0.5) @ _TO_SEGMENTS[ATTACHED_KEYPOINTS.segments]
    # Containment only says where the body is not, and so supports nothing.
    for misses in (surface[name] for name in surface.keys() - {"containment"}):
        np.add.at(seen, (np.arange(len(seen))[:, None], PART_SEGMENTS[misses.ellipsoids]), misses.counted)
    support = np.zeros((len(state.local), len(SEGMENTS)))
    np.add.at(support, np.rint(fit.problem.times / state.period).astype(int).clip(0, len(support) - 1), seen)
    return support / (support + FULL_SUPPORT)


def fault(fit: Linearisation, scores: FitScores, confidence: np.ndarray) -> str | None:
    """The likeliest reason why a fit is not to be believed, if it is not."""
    problem, stature = fit.problem, SIZE_TO_STATURE @ fit.state["body"]
    if not STATURES_M[0] < stature < STATURES_M[1]:
        return (
            f"the walker comes out {stature:.1f} m tall. Check the rig's units and any depth scale, or give `height=`"
        )
    if (confidence[:, _LEGS] > 0).mean(0).min() < MIN_LEGS_SEEN:
        return "the legs are hardly seen. Place the cameras so that they see the feet"
    if problem.has_keypoints:
        legs, unexplained = (np.nanquantile(one, [0.5, 0.85]) for one in (scores.leg_errors, scores.unexplained))
        means = summary([scores])
        both_off = means.keypoint_errors > MAX_KEYPOINT_ERROR_M and means.outline_errors > MAX_OUTLINE_ERROR_M
        if both_off or (legs > MAX_LEG_ERRORS_M).any() or unexplained[0] > MAX_UNEXPLAINED_IN_CLOTHES:
            return (
                f"the body's joints lie {1000 * means.keypoint_errors:.0f} mm from where they are seen, and it "
                f"explains {1 - unexplained[0]:.0%} of the outline. {_suspect(fit)}"
            )
        return None
    limits = _SILHOUETTE_LIMITS * (1 if problem.has_points else SILHOUETTES_ONLY)
    errors = np.nan_to_num(scores[:3])
    if (errors.mean(1) > limits).any() or (np.quantile(errors, 0.75, axis=1) > WORST_QUARTER * limits).any():
        unexplained, _, error = errors.mean(1)
        return f"the body explains {1 - unexplained:.0%} of the outline, to {1000 * error:.0f} mm. {_suspect(fit)}"
    if np.quantile(np.sqrt((fit.state["departure"] ** 2).mean(1)), 0.8) > MAX_DEPARTURE_RAD:
        return "silhouettes alone cannot follow movement so far from walking, running and standing. Trim the recording"
    return None


def _suspect(fit: Linearisation) -> str:
    """The one likeliest cause of a poor fit."""
    problem, stature = fit.problem, SIZE_TO_STATURE @ fit.state["body"]
    if problem.settings.without:
        return f"It cannot follow this walker without {', '.join(sorted(problem.settings.without))}"
    if not USUAL_STATURES_M[0] < stature < USUAL_STATURES_M[1] and problem.settings.stature_m is None:
        return f"The walker comes out {stature:.1f} m tall, so the rig's scale is probably wrong; `height=` corrects it"
    if not problem.has_keypoints:
        return (
            "What moves is probably not the walker alone. Use the learned detector, or give `masks=` or `background=`"
        )
    if np.median(problem.metres_a_pixel) > COARSEST_PIXEL_M:
        return f"The walker is only {stature / np.median(problem.metres_a_pixel):.0f} pixels tall. Film from nearer"
    if len(problem.views) > 1:
        return "The cameras probably disagree about where the walker is. Calibrate the rig again"
    return "The walker is probably hidden in part, or mistaken for something behind them. Film against a plainer wall"


def misfit(scores: FitScores) -> float:
    """One number by which to compare fits to silhouettes."""
    return float((np.nan_to_num(scores[:3]).mean(1) / _SILHOUETTE_LIMITS).sum())


def summary(scores: Sequence[FitScores]) -> FitScores:
    """Each score's mean over all sightings."""
    columns = map(np.concatenate, zip(*scores, strict=True))
    return FitScores._make(np.ma.masked_invalid(column).mean(keepdims=True).filled(np.nan)[0] for column in columns)


def timing_fault(motion: Motion, report: gait.GaitReport) -> str | None:
    cadence = report.cadence_steps_min or 0
    if cadence > (MAX_WALKING_CADENCE if report.activity == "walk" else MAX_RUNNING_CADENCE):
        return (
            f"{cadence:.0f} steps a minute is too quick for this gait, so the frame rate is probably wrong. "
            "Check `fps=`, or give a video's true rate with `recorded_fps=`"
        )
    if len(swings := _swing_times(motion)) and np.median(swings) > MAX_SWING_S:
        return (
            f"a leg takes {np.median(swings):.1f} s to swing, which is too slow to be real, so this is probably slow "
            "motion. Give the frame rate at which it was filmed with `recorded_fps=`"
        )
    return None


def _swing_times(motion: Motion) -> np.ndarray:
    """For each time that one ankle passes the other, how long that would take at its top speed: about 0.35 s."""
    ahead = ((motion.point("left_ankle") - motion.point("right_ankle")) * motion.orientations[:, 0, :, 0]).sum(1)
    least = MIN_SWING_LEGS * motion.leg_length
    spells = np.split(np.arange(len(ahead)), np.flatnonzero(np.diff(ahead > 0)) + 1)  # in which one foot is ahead
    ends = [spell[np.abs(ahead[spell]).argmax()] for spell in spells]
    speeds = np.abs(np.gradient(ahead, motion.times))
    return np.array(
        [
            abs(ahead[stop] - ahead[start]) / np.quantile(speeds[start : stop + 1], 0.9)
            for start, stop in pairwise(ends)
            if abs(ahead[stop] - ahead[start]) > least
        ]
    )
