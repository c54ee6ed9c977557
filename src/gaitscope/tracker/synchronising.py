"""Setting the clocks of views that have only silhouettes, by trial fits.

A step later the outlines look much the same, so several offsets may suit them. Only one lets a body fit both views.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaitscope.perception.views import View
from gaitscope.stereo.observations import Observations
from gaitscope.tracker.first_guess import pose_problem
from gaitscope.tracker.judging import misfit, score
from gaitscope.tracker.objective import fit
from gaitscope.tracker.placement import floor_frame, in_frame
from gaitscope.tracker.problem import Settings
from gaitscope.tracker.windows import plan_windows


def synchronised(observations: Observations, settings: Settings) -> Observations:
    first, *others = observations.views
    views, offsets = [first], dict(observations.camera_offsets_s)
    for view in others:
        name, shift = view.camera.name, 0.0
        if not (view.has_keypoints and first.has_keypoints):
            shifts = (0, *observations.rival_shifts_s.get(name, ()))
            _, shift = min(_trial(first, view, shift, settings) for shift in shifts)
        views.append(view.delayed(shift))
        offsets[name] = offsets.get(name, 0) + shift
    return replace(observations, views=tuple(views), camera_offsets_s=offsets, rival_shifts_s={})


def _trial(first: View, second: View, shift: float, settings: Settings) -> tuple[float, float]:
    """How badly a body fits the two views with the second's clock shifted, and that shift as the fit refined it."""
    pair = [first, second.delayed(shift)]
    if frame := floor_frame(pair, None, first.times):
        pair = [in_frame(view, frame[0]) for view in pair]
        with suppress(np.linalg.LinAlgError):
            for knots in plan_windows(pair)[:1]:
                final = fit(pose_problem(pair, knots, settings, None)).reached
                return misfit(score(final)), shift + float(final.state["clocks"][1])
    return np.inf, shift
