"""Setting the clocks of views that have only silhouettes, by trial fits.

A step later the outlines look much the same, so several offsets may suit them. Only one lets a body fit both views.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaitscope.stereo.observations import Observations, View
from gaitscope.tracker.fitting import fit_one
from gaitscope.tracker.judging import misfit, score
from gaitscope.tracker.problem import Settings, pose_problem
from gaitscope.tracker.state import CLOCKS
from gaitscope.tracker.windows import place_and_plan


def synchronised(observations: Observations, settings: Settings) -> Observations:
    first, *others = observations.views
    views, offsets = [first], {}
    for view in others:
        name = view.camera.name
        trials = (_trial(first, view, shift, settings) for shift in (0, *observations.rival_shifts_s.get(name, ())))
        _, shift = min(trials, key=lambda trial: trial[0])
        views.append(view.delayed(shift))
        offsets[name] = observations.camera_offsets_s.get(name, 0) + shift
    return replace(observations, views=tuple(views), camera_offsets_s=offsets, rival_shifts_s={})


def _trial(first: View, second: View, shift: float, settings: Settings) -> tuple[float, float]:
    """How badly a body fits the two views with the second's clock shifted, and that shift as the fit refined it."""
    _, pair, windows = place_and_plan([first, second.delayed(shift)], None)
    with suppress(np.linalg.LinAlgError):
        if windows and (fit := fit_one(pose_problem(pair, windows[0], settings, None))):
            return misfit(score(fit)), shift + float(fit.state.shared[CLOCKS][1])
    return np.inf, shift
