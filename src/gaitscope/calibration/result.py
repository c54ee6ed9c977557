"""A finished calibration: the rig, the evidence for it, and the verdict."""

import logging
from dataclasses import dataclass

import numpy as np

from gaitscope.calibration.camera import Rig
from gaitscope.calibration.fitting import Lens, fit_rig
from gaitscope.calibration.lenses import TERM_SETS
from gaitscope.calibration.quality import WALKING_DISTANCE_M, RigQuality, assess
from gaitscope.calibration.views import BoardViews
from gaitscope.errors import InputError

log = logging.getLogger(__name__)

MAX_FOCAL_SPREAD = 0.1
DOUBTFUL_DEPTH_ERROR_M, MAX_DEPTH_ERROR_M = 0.1, 1.0
MIN_BASELINE_M = 0.005  # no two lenses fit closer together
_MORE_VIEWS = "Add views: a larger board, tilted more, near and far, and held still."


@dataclass(frozen=True, eq=False)
class Calibration:
    rig: Rig
    quality: RigQuality
    views: BoardViews  # the corners used, and in `dropped` the views left out
    errors_px: np.ndarray  # (cameras, views, corners), NaN where not seen

    def __repr__(self) -> str:
        return f"<Calibration of {', '.join(self.rig.names)}: reprojection error {self.quality.error_px:.2f} px>"

    @property
    def baselines_m(self) -> dict[tuple[str, str], float]:
        """The distance between each two cameras."""
        return self.rig.baselines_m

    def summary(self) -> str:
        """The figures, as lines of text."""
        quality, width = self.quality, max(len("camera"), *map(len, self.rig.names))
        lines = [f"{'camera':{width}}  views  error px  held out px  coverage  focal px  lens"]
        lines += [
            f"{own.name:{width}}  {own.views:5}  {own.error_px:8.3f}  {own.held_out_error_px:11.3f}  "
            f"{own.coverage:8.0%}  {camera.matrix[0, 0]:8.1f}  "
            f"{'fisheye' if camera.fisheye else 'pinhole'}: {' '.join(own.terms)}"
            for camera, own in zip(self.rig, quality.cameras, strict=True)
        ]
        lines.append(
            f"Reprojection error: {quality.error_px:.3f} px RMS; {quality.held_out_error_px:.3f} px on views left out"
        )
        lines += [f"Baseline {a} to {b}: {1000 * length:.2f} mm" for (a, b), length in self.baselines_m.items()]
        depth = "none, since no two cameras see a point there"
        if quality.depth_error_m is not None and quality.depth_noise_m is not None:
            depth = (
                f"{1000 * quality.depth_error_m:.1f} mm from the calibration, "
                f"and {1000 * quality.depth_noise_m:.1f} mm of noise a point"
            )
        lines.append(f"Expected depth error at {WALKING_DISTANCE_M:g} m: {depth}")
        lines += [f"Dropped {view}" for view in self.views.dropped]
        return "\n".join(lines)


def calibrate_views(views: BoardViews, lens: Lens = "auto") -> Calibration:
    """The rig that these corners support. Raises InputError if they support none, and warns if it is doubtful."""
    fit = fit_rig(views, lens)
    errors = np.full(views.pixels.shape[:-1], np.nan)
    errors[:, fit.views.seen.any(axis=0)] = fit.bundle.errors()
    calibration = Calibration(Rig(fit.bundle.cameras), assess(fit), fit.views, errors)
    _judge(calibration)
    return calibration


def _judge(calibration: Calibration) -> None:
    for (first, second), length in calibration.baselines_m.items():
        if length < MIN_BASELINE_M:
            raise InputError(
                f"cameras '{first}' and '{second}' come out {1000 * length:.1f} mm apart. Check that they are not "
                "copies of one stream, and that the square's size is right."
            )
    quality = calibration.quality
    for camera in quality.cameras:
        if camera.focal_spread > MAX_FOCAL_SPREAD:
            raise InputError(
                f"the views fix the focal length of camera '{camera.name}' only to {camera.focal_spread:.0%}: "
                f"they are too few, too far or nearly parallel. {_MORE_VIEWS}"
            )
    depth_error = quality.depth_error_m or 0
    doubt = f"depth at {WALKING_DISTANCE_M:g} m may be off by {depth_error:.2f} m."
    if depth_error > MAX_DEPTH_ERROR_M:
        raise InputError(f"the views cannot fix the rig: {doubt} {_MORE_VIEWS}")
    if depth_error > DOUBTFUL_DEPTH_ERROR_M:
        log.warning("%s %s", doubt, _MORE_VIEWS)
    if poor := [camera for camera in quality.cameras if camera.coverage < TERM_SETS[0][0]]:
        log.warning(
            "poor coverage: the board spans only %s. Fewer lens terms were fitted, and the rig is less sure outside "
            "that area. Add views near the images' edges and corners.",
            ", ".join(f"{camera.coverage:.0%} of the image in '{camera.name}'" for camera in poor),
        )
