"""How well a fit explains the images, which of its segments were seen, and whether it may be called a walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitscope.body_model.anatomy import PART_SEGMENTS
from gaitscope.body_model.skeleton import SEGMENTS
from gaitscope.stereo.observations import nearest
from gaitscope.tracker.fitting import Fit
from gaitscope.tracker.result import Quality
from gaitscope.tracker.state import DEPARTURE, State

ON_BODY_M = 0.05  # an outline this close to the skin is explained by it
LEAST_TRUE = 0.2  # of an outline must border on background for its error to be told
FULL_SUPPORT = 6.0  # residuals on a segment that give it a confidence of one half
# Sound fits, with skirts and bags too, stay within half of each limit; one to a broken mask goes well past them.
MOST_UNEXPLAINED, MOST_UNSUPPORTED, MOST_OUTLINE_ERROR_M = 0.08, 0.06, 0.011
SILHOUETTES_ONLY = 0.65  # the limits shrink to this share where no depth backs the masks up
WORST_QUARTER = 1.5  # the limits are this much wider for the worst quarter of the sightings
STATURES_M = (0.9, 2.25)
MOST_DEPARTURE_RAD = np.radians(15)  # over all angles, for a fifth of the time; a sprint start has 10°, a jump 20°
LEAST_LEGS_SEEN = 0.25  # of the knots
_LIMITS = np.array([MOST_UNEXPLAINED, MOST_UNSUPPORTED, MOST_OUTLINE_ERROR_M])
_LEGS = [index for index, name in enumerate(SEGMENTS) if name.endswith(("thigh", "shank"))]


class Scores(NamedTuple):
    """One value a sighting; NaN where it cannot be told."""

    unexplained: np.ndarray  # the share of its outline that is far from the body's
    unsupported: np.ndarray  # the share of the body's outline that lies on background
    outline_errors: np.ndarray  # the median, in metres
    depth_errors: np.ndarray


def score(fit: Fit) -> Scores:
    seen, found = fit.problem.seen, fit.residuals
    true = seen.outline_is_true > 0
    misses = np.asarray(found.outline_misses)
    misses = np.where(true, np.abs(misses), misses)
    return Scores(
        (misses > ON_BODY_M).mean(1),
        (found.intrusions > ON_BODY_M / 2).mean(1),
        np.ma.median(np.ma.array(misses, mask=~true | (true.mean(1, keepdims=True) < LEAST_TRUE)), axis=1).filled(
            np.nan
        ),
        np.where(seen.point_weights[:, 0] > 0, np.median(np.abs(found.depth_errors), axis=1), np.nan),
    )


def misfit(scores: Scores) -> float:
    """One number by which to compare fits: each error as a share of its limit, summed."""
    return float((np.nan_to_num(scores[:3]).mean(1) / _LIMITS).sum())


def segment_confidence(fit: Fit) -> np.ndarray:
    """(knots, segments): 0 where no sighting is near, and toward 1 as more residuals rest on the segment."""
    support = np.zeros((len(fit.state.times), len(SEGMENTS)))
    knots = nearest(fit.state.times, fit.problem.moments.times)
    np.add.at(support, knots, fit.residuals.support @ np.eye(len(SEGMENTS))[PART_SEGMENTS])
    return support / (support + FULL_SUPPORT)


def fault(state: State, scores: Scores, confidence: np.ndarray, leniency: float) -> str | None:
    """Why a fit is not to be believed, if it is not. `leniency` widens the limits when terms are left out."""
    limits = leniency * _LIMITS
    limits *= SILHOUETTES_ONLY if np.isnan(scores.depth_errors).all() else 1
    errors = np.nan_to_num(scores[:3])
    means = errors.mean(1)
    if (means > limits).any() or (np.quantile(errors, 0.75, axis=1) > WORST_QUARTER * limits).any():
        return (
            f"the body explains {1 - means[0]:.0%} of the outline, to {1000 * means[2]:.0f} mm, and "
            f"{1 - means[1]:.0%} of it lies within the silhouette. Check that one whole person walks, and that "
            "the rig, frame rate and any depth scale are right; if they blend in or stand long, give --masks or "
            "--background"
        )
    if not STATURES_M[0] < (stature := state.sizes[0]) < STATURES_M[1]:
        return f"the walker comes out {stature:.1f} m tall. Check the rig's units and any depth scale"
    if (confidence[:, _LEGS] > 0).mean(0).min() < LEAST_LEGS_SEEN:
        return "the legs are hardly seen. Place the cameras so that they see the feet"
    if np.quantile(np.sqrt((state.local[:, DEPARTURE] ** 2).mean(1)), 0.8) > MOST_DEPARTURE_RAD:
        return "much of this movement is neither walking, running nor standing. Trim the recording to the walk"
    return None


def quality(
    scores: Sequence[Scores], confidence: np.ndarray, offsets: dict[str, float], notes: Sequence[str]
) -> Quality:
    every = Scores(*map(np.concatenate, zip(*scores, strict=True)))
    outline, depth = (
        round(1000 * float(np.nanmean(errors)), 1) if np.isfinite(errors).any() else None
        for errors in (every.outline_errors, every.depth_errors)
    )
    shares = (1 - every.unexplained, 1 - every.unsupported, confidence.any(axis=1))
    explained, supported, observed = (round(float(share.mean()), 3) for share in shares)
    return Quality(outline, depth, explained, supported, observed, offsets, tuple(notes))
