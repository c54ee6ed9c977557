"""From the corners to a rig: choose each lens's model, drop what disagrees, and refuse what cannot fix a rig."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaitscope.calibration.adjustment import Bundle, adjust, lens_belief, rms
from gaitscope.calibration.first_guess import fit_lens, place_cameras
from gaitscope.calibration.lenses import TERM_SETS, coverage, folds, term_names
from gaitscope.calibration.views import MIN_VIEWS, BoardViews
from gaitscope.errors import InputError

Lens = Literal["auto", "pinhole", "fisheye"]

CLEARLY_BETTER = 0.8  # a model's error against another's
FISHEYE_HALF_FIELD_RAD = 1.05  # past 60° to the image's corner, a fisheye's model holds better outside the views
MIN_TILT_RAD = np.radians(5)  # of the board's normals about their mean
OUTLIER_MEDIANS, OUTLIER_FLOOR_PX = 4.0, 0.5  # a view is dropped when past both
CORE_SHARE = 0.65  # of the shared views, taken to be right while the others are judged
MAX_ROUNDS = 5
MAX_DROPPED_SHARE = 0.5  # of a camera's shared views; past it, the rest may agree by chance
MAX_MISFIT_RAD = 0.005  # the median error, as an angle: 2 cm at 4 m
MAX_MISFIT_RAD_PER_M = 0.02  # of baseline, since a narrow pair forgives less: 0.3 m of depth at 4 m
TOGETHER_RATIO = 2.0  # errors this much larger together than alone are not the corners' noise


@dataclass(frozen=True, eq=False)
class RigFit:
    views: BoardViews  # without what was dropped
    bundle: Bundle
    terms: tuple[tuple[str, ...], ...]  # the lens terms fitted, for each camera


def fit_rig(views: BoardViews, lens: Lens = "auto") -> RigFit:
    """Adjust all cameras and board poses together."""
    shared_at_first = _shared(views)
    alone, terms = [], []
    for index in range(len(views.names)):
        views, bundle, names = _fit_alone(views, index, lens)
        alone.append(bundle)
        terms.append(tuple(name for name in term_names(bundle.cameras[0]) if name in names))

    bundle = adjust(place_cameras(views, alone), terms)
    for _ in range(MAX_ROUNDS):
        kept = _without_disagreeing(views, _fit_to_core(views, bundle, terms))
        if kept is views:
            break
        views = kept
        _check_most_agree(views, shared_at_first)
        bundle = adjust(place_cameras(views, alone), terms)
    bundle = _with_lenses_held(bundle, alone, terms)
    _check_agreement(views, bundle, alone)
    return RigFit(views, bundle.of_views(np.flatnonzero(views.seen.any(axis=0))), tuple(terms))


def _fit_alone(views: BoardViews, index: int, lens: Lens) -> tuple[BoardViews, Bundle, tuple[str, ...]]:
    bundle, terms = _choose_lens(views, index, lens)
    errors = rms(bundle.errors()[0], axis=1)
    outliers = errors > max(OUTLIER_MEDIANS * np.median(errors), OUTLIER_FLOOR_PX)
    for view, error in zip(np.flatnonzero(views.seen[index])[outliers], errors[outliers], strict=True):
        views = views.without([index], view, f"{error:.1f} px from a flat board (moving, bent, or another zoom)")
    name, count = views.names[index], views.seen[index].sum()
    if count < MIN_VIEWS:
        raise InputError(f"too few views: camera '{name}' has {count} good ones and needs {MIN_VIEWS}. Take about 20.")
    if outliers.any():
        bundle, terms = _choose_lens(views, index, lens)

    normals = bundle.poses[:, :3, 2]
    spread = np.linalg.norm(normals - np.median(normals, axis=0), axis=1)
    if np.sort(spread)[-2] < MIN_TILT_RAD:  # the second largest: one tilted view is not enough
        raise InputError(
            f"the board is parallel in all views of camera '{name}', which cannot tell focal length from distance. "
            "Tilt it by 20° to 45°, left, right, up and down."
        )
    if (error := np.nanmedian(bundle.errors())) > MAX_MISFIT_RAD * bundle.cameras[0].matrix[0, 0]:
        raise InputError(
            f"no lens fits the pictures of camera '{name}' (the corners are {error:.1f} px off). Use a flat board, "
            "leave `lens=` at auto, and turn off zoom, autofocus and stabilisation."
        )
    return views, bundle, terms


def _choose_lens(views: BoardViews, index: int, lens: Lens) -> tuple[Bundle, tuple[str, ...]]:
    """The model with the most terms that the coverage supports and that holds to the image's corners."""
    covered = coverage(views.pixels[index], views.sizes[index])
    term_sets = [terms for least, terms in TERM_SETS if covered >= least]
    if lens == "fisheye":
        return fit_lens(views, index, True, term_sets[0]), term_sets[0]

    best = pinhole = fit_lens(views, index, False, terms := term_sets[0])
    for fewer in term_sets[1:]:
        if not folds(pinhole.cameras[0]):
            break
        simpler = fit_lens(views, index, False, fewer)
        if _error(best) > CLEARLY_BETTER * _error(simpler):
            pinhole, terms = simpler, fewer
    if lens == "auto":
        fisheye = fit_lens(views, index, True, term_sets[0])
        camera = fisheye.cameras[0]
        wide = (
            np.hypot(*camera.size) / 2 / camera.matrix[0, 0] > FISHEYE_HALF_FIELD_RAD and camera.distortions[0] < 0.15
        )
        if _error(fisheye) < _error(pinhole) * (1 / CLEARLY_BETTER if wide else CLEARLY_BETTER):
            return fisheye, term_sets[0]
    return pinhole, terms


def _error(bundle: Bundle) -> float:
    return float(np.nanmean(bundle.errors()))


def _shared(views: BoardViews) -> np.ndarray:
    """(cameras, views): where a camera saw the board together with another."""
    return views.seen & (views.seen.sum(axis=0) > 1)


def _fit_to_core(views: BoardViews, bundle: Bundle, terms: list[tuple[str, ...]]) -> Bundle:
    """The rig that the better views agree on. Slightly wrong views hide in a fit that had to serve them too."""
    shared = np.flatnonzero(_shared(views).any(axis=0))
    for _ in range(2 if len(shared) > MIN_VIEWS else 0):
        errors = rms(bundle.errors()[:, shared], axis=2).max(axis=0)
        doubtful = shared[errors > max(np.quantile(errors, CORE_SHARE), OUTLIER_FLOOR_PX / 2)]
        if len(doubtful):
            core = adjust(bundle.of_views(np.delete(np.arange(len(bundle.poses)), doubtful)), terms)
            bundle = adjust(replace(bundle, cameras=core.cameras), None)
    return bundle


def _without_disagreeing(views: BoardViews, bundle: Bundle) -> BoardViews:
    """Drop the worst camera of each view that does not fit; of two, neither can be trusted."""
    shared = _shared(views)
    if not shared.any():
        return views
    errors = rms(bundle.errors(), axis=2) * shared
    usual = np.array([np.median(error[seen]) for error, seen in zip(errors, shared, strict=True)])
    excess = errors / np.maximum(OUTLIER_MEDIANS * usual, OUTLIER_FLOOR_PX)[:, None]
    for view in np.flatnonzero(excess.max(axis=0) > 1).tolist():
        seeing = np.flatnonzero(shared[:, view]).tolist()
        culprits = seeing if len(seeing) == 2 else [int(excess[:, view].argmax())]
        reason = f"not synchronised: the cameras disagree by {errors[:, view].max():.1f} px"
        views = views.without(culprits, view, reason)
    return views


def _with_lenses_held(bundle: Bundle, alone: list[Bundle], terms: list[tuple[str, ...]]) -> Bundle:
    """Cameras a little out of step bend their lenses to agree. Then hold each lens to what its own pictures said."""
    together = np.nanmedian(bundle.errors(), axis=(1, 2))
    weights = 1 - (TOGETHER_RATIO * np.array([np.nanmedian(own.errors()) for own in alone]) / together) ** 2
    if weights.max() <= 0:
        return bundle
    beliefs = tuple(
        belief._replace(information=max(weight, 0) * belief.information)
        for belief, weight in zip(map(lens_belief, alone), weights, strict=True)
    )
    return adjust(replace(bundle, beliefs=beliefs), terms)


def _check_most_agree(views: BoardViews, shared_at_first: np.ndarray) -> None:
    for name, kept, had in zip(views.names, _shared(views), shared_at_first, strict=True):
        lost = ~kept[had]
        if lost.mean() >= MAX_DROPPED_SHARE:
            raise _out_of_step(name, f"in {lost.sum()} of {len(lost)} views")
        # If a camera was knocked, the earlier views describe a rig that no longer exists.
        last = np.logical_and.accumulate(lost[::-1]).sum()
        if last > max(2, len(lost) / 4):
            raise _out_of_step(name, f"from view {views.numbers[had][-last]} on")


def _check_agreement(views: BoardViews, bundle: Bundle, alone: list[Bundle]) -> None:
    for camera, errors, shared, own in zip(bundle.cameras, bundle.errors(), _shared(views), alone, strict=True):
        if not shared.any():
            continue
        error = np.nanmedian(errors[shared])
        baseline = max(float(np.linalg.norm(camera.centre - other.centre)) for other in bundle.cameras)
        limit = min(MAX_MISFIT_RAD, MAX_MISFIT_RAD_PER_M * baseline) * camera.matrix[0, 0]
        if error > max(limit, 2 * TOGETHER_RATIO * np.nanmedian(own.errors())):
            raise _out_of_step(camera.name, f"by {error:.1f} px in a typical view")


def _out_of_step(name: str, extent: str) -> InputError:
    return InputError(
        f"the cameras are not synchronised: '{name}' disagrees with the others {extent}. Give pictures of one moment "
        "the same number, trim videos to start together, and hold the board still in each pose. A camera that moved, "
        "or a mirrored picture, looks the same."
    )
