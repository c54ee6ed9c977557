"""The detector's keypoints lie on the body's: Σ confidence · ρ(|the body's keypoint, projected - the detected one|).

A detector exchanges left and right for a few frames at a time, so each stage first relabels the limbs that suit the
other side far better. It leaves `residuals["keypoints"]`: (sightings, keypoints) errors, in metres at the walker.
"""

import numpy as np

from gaitscope.body_model.linkage import ForwardKinematics
from gaitscope.perception.keypoints import KEYPOINTS, LIMBS, OPPOSITES, both
from gaitscope.perception.views import nearest
from gaitscope.tracker.cameras import Cameras, by_scene_motion
from gaitscope.tracker.keypoint_offsets import ATTACHED_KEYPOINTS
from gaitscope.tracker.linearisation import Linearisation
from gaitscope.tracker.losses import cauchy
from gaitscope.tracker.problem import Problem
from gaitscope.tracker.terms import Stage

# In metres at the walker. They are above one frame's scatter, since the next frames repeat much of its error.
_SIGMAS_M = {"nose": 0.04, "ear": 0.05, "hip": 0.03, "heel": 0.03, "toe": 0.03}
SIGMA_M = 0.026
WITH_POINTS = 1.3  # the sigmas are this much wider once points on the skin hold the limbs
OUTLIER_SIGMAS = 1.5
# Exchanged labels must cost this many times less, and then this many squared sigmas less, or the pose is just unusual.
RELABELLING_ODDS, RELABELLING_COST = 1.6, 2.0
RELABELLED_WEIGHT = 0.5  # a detector that confuses the sides also places them worse
# The keypoints that show an exchange, and those that it moves: a front taken for a back, then legs, arms and feet.
_EXCHANGES = (
    (both("ear", "shoulder", "elbow", "hip"), LIMBS[0] + LIMBS[1]),
    *((limbs, limbs) for limbs in (*LIMBS, both("ankle", "heel", "toe"))),
)


class KeypointTerm:
    def __init__(self, problem: Problem, stage: Stage) -> None:
        self.rows = rows = np.flatnonzero(problem.keypoints.confidence.any(axis=1))  # the sightings that have any
        matrices, pixel = problem.matrices[rows], problem.metres_a_pixel[rows, None]
        self.metres = pixel * matrices[:, 0, :1]  # for each unit of x/z
        self.targets = (problem.keypoints.pixels[rows] - matrices[:, None, :2, 2]) / matrices[:, :1, :1]
        self.confidence = problem.keypoints.confidence[rows]
        self.sigmas = np.array([_SIGMAS_M.get(name.rpartition("_")[2], SIGMA_M) for name in KEYPOINTS])
        self.scales = OUTLIER_SIGMAS * stage.annealing * self.sigmas
        self.sigmas *= WITH_POINTS if problem.has_points and "surface" in stage.residuals else 1
        self.weights = np.outer(problem.weights[rows], ["keypoints" not in problem.settings.without] * len(KEYPOINTS))
        if len(rows):
            self._relabel(Linearisation(problem, stage.state))

    def add(self, linearisation: Linearisation) -> float:
        errors, confidence = np.zeros((2, len(linearisation.configurations), len(KEYPOINTS)))
        linearisation.residuals["keypoints"] = errors, confidence
        if not len(self.rows):
            return 0.0
        posed, (rotations, centres, zooms, _), depths, projected = self._project(linearisation)
        misses = self.metres[..., None] * (projected - self.targets)
        errors[self.rows], confidence[self.rows] = np.linalg.norm(misses, axis=-1), self.confidence
        costs, robust = cauchy(errors[self.rows] ** 2, self.sigmas, self.scales)
        weights = self.weights * self.confidence
        cost = float((weights * costs).sum())
        if linearisation.cost_only:
            return cost

        roots = np.sqrt(weights * robust)[..., None]
        by_position = (
            zooms[:, None, None, None] * rotations[:, None, :2] - projected[..., None] * rotations[:, None, 2:]
        )
        by_position *= (roots * self.metres[..., None] / depths)[..., None]
        moves = np.concatenate([posed.by_configuration, by_scene_motion(posed.positions, rotations, centres)], axis=-1)
        values, by_seen, by_body = (
            rows.reshape(len(rows), 2 * len(KEYPOINTS), -1)
            for rows in (roots * misses, by_position @ moves, by_position @ posed.by_parameters)
        )
        equations = linearisation.at_sightings
        equations.add_residuals(values[..., 0], by_seen, None, by_body, ATTACHED_KEYPOINTS.parameters, self.rows)
        return cost

    def _project(self, linearisation: Linearisation) -> tuple[ForwardKinematics, Cameras, np.ndarray, np.ndarray]:
        """The body's keypoints on the floor, the cameras, and the keypoints' depths and their x/z and y/z in those."""
        cameras = Cameras(*(column[self.rows] for column in linearisation.cameras))
        posed = ForwardKinematics(
            linearisation.configurations[self.rows], linearisation.state.shared, ATTACHED_KEYPOINTS
        )
        in_camera = (posed.positions - cameras.centres[:, None]) @ cameras.rotations.mT
        depths = in_camera[..., 2:].clip(0.1)
        return posed, cameras, depths, cameras.zooms[:, None, None] * in_camera[..., :2] / depths

    def _relabel(self, linearisation: Linearisation) -> None:
        problem, projected = linearisation.problem, self._project(linearisation)[-1]
        for witnesses, limbs in _EXCHANGES:
            straight, crossed = (
                cauchy(self.metres**2 * ((body - self.targets) ** 2).sum(-1), self.scales, self.scales)[0]
                for body in (projected, projected[:, OPPOSITES])
            )
            crossing = ((straight - RELABELLING_ODDS * crossed) * self.confidence)[:, witnesses].sum(
                1
            ) > RELABELLING_COST
            crossing &= ~_unanimous(crossing, problem.times[self.rows], problem.owners[self.rows], problem.start.period)
            rows = np.flatnonzero(crossing)[:, None]
            for column in (self.targets, self.confidence):
                column[rows, limbs] = column[rows, OPPOSITES[limbs]]
            self.weights[rows, limbs] *= RELABELLED_WEIGHT if witnesses == limbs else 1


def _unanimous(votes: np.ndarray, times: np.ndarray, owners: np.ndarray, period: float) -> np.ndarray:
    """Where several views all contradict the body at once, it is the body that is wrong, and not their labels."""
    witnesses, agreeing = np.zeros((2, len(votes)))
    for view in np.unique(owners):
        rows = np.flatnonzero(owners == view)
        closest = rows[nearest(times[rows], times)]
        present = np.abs(times[closest] - times) < period
        witnesses += present
        agreeing += present & votes[closest]
    return (witnesses > 1) & (agreeing == witnesses)
