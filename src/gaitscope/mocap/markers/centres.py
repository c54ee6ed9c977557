"""Joint centres from skin markers, in metres with Z up."""

from collections.abc import Mapping

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.markers.clusters import SEGMENT_MARKERS, ClusterPose, fitted_pose, members, pivot
from gaitscope.mocap.markers.repair import with_static_landmarks
from gaitscope.mocap.recording import Points
from gaitscope.mocap.segments import foot_axes, limb_axes
from gaitscope.mocap.vectors import (
    UP,
    axes_from,
    distance,
    first_seen,
    norm,
    or_unseen,
    seen,
    to_local,
    turns,
    typical,
    unit,
)

_LEFTWARD = dict(zip(SIDES, (1, -1), strict=True))
_STANDING_TILT_RAD = np.radians(10.0)  # in stance the front of the pelvis's marker plane dips by about this much
_WAISTBAND_ABOVE_ASIS = 0.075  # of the pelvis's width: about 2 cm, by CMU's own skeleton fit to such markers
_HIP_INSIDE_TROCHANTER = 0.25  # of the distance between the trochanters
_SHOULDER_BELOW_ACROMION = 0.17  # of the distance between the acromia (Rab et al. 2002)

_SKIN_TO_MARKER_M = 0.008
# From a lateral marker to the joint's centre where no width was measured, in leg lengths: (forward, inward, up).
_FROM_LATERAL = {"knee": (0.0, 0.078, 0.0), "ankle": (0.014, 0.054, 0.009), "elbow": (0.0, 0.05, 0.0)}
_ANKLE_AHEAD_OF_HEEL = 0.07  # in leg lengths, like the next three
_ANKLE_ABOVE_BALL = 0.055
_FOREFOOT_HALF_WIDTH = 0.065
_NARROWEST_SHOULDERS = 0.3  # markers nearer together than this are on the collar bones
_TIP_TO_BALL = 0.2  # the metatarsal heads lie this share of the way back from the toes' tip to the heel
# How far the first guesses at a joint without markers may be off.
_ANKLE_DOUBT_M = 0.015
_KNEE_DOUBT_M = 0.08


def joint_centres(markers: Points, measurements: Mapping[str, float], static: Points | None = None) -> Points:
    """The points that `motion_from_points` takes."""
    if static is not None:
        markers = with_static_landmarks(markers, static, ["pelvis"])
    pelvis = _pelvis_points(markers)
    if static is not None:
        limbs = [segment for segment in SEGMENT_MARKERS if segment.startswith(SIDES)]
        markers = with_static_landmarks(markers | pelvis, static | _pelvis_points(static), limbs)
    body = _Body(or_unseen(markers | pelvis), measurements)
    for side in SIDES:
        body.add_leg(side)
    body.add_upper_body()
    return {name: path for name, path in body.centres.items() if seen(path).any()}


def _middle(points: Points, *names: str) -> np.ndarray:
    return np.mean([points[name] for name in names], axis=0)


def _pelvis_points(markers: Points) -> Points:
    """The hip joint centres, and a point that gives the pelvis's tilt."""
    at = or_unseen(markers)
    left, right = (first_seen(at[f"{side}_asis"], at[f"{side}_waist_front"]) for side in SIDES)
    pairs = [_middle(at, f"left_{name}", f"right_{name}") for name in ("psis", "waist_back")]
    back = first_seen(pairs[0], at["sacrum"], pairs[1], at["left_psis"], at["right_psis"])
    front = (left + right) / 2
    pelvis = ClusterPose(front, axes_from("y", left - right, "x", front - back))
    width, depth = distance(left, right), -typical(pelvis.local(back))[0]
    on_waistband = "left_asis" not in markers
    points = {}
    for side, other in zip(SIDES, SIDES[::-1], strict=True):
        # Harrington et al. (2007), from the pelvis's width and depth.
        offset = np.array([-0.24 * depth - 0.0099, _LEFTWARD[side] * (0.33 * width + 0.0073), -0.30 * width - 0.0109])
        offset[2] -= on_waistband * _WAISTBAND_ABOVE_ASIS * width
        trochanter, opposite = at[f"{side}_trochanter"], at[f"{other}_trochanter"]
        inside = trochanter + _HIP_INSIDE_TROCHANTER * (opposite - trochanter)
        points[f"{side}_hip"] = first_seen(pelvis.world(offset), at[f"{side}_hip"], inside)
    # A waistband sits at any angle, so it shows how the tilt changes but not what it is.
    pointer = "pelvis_tag" if on_waistband else "pelvis_front"
    points[pointer] = _middle(points, "left_hip", "right_hip") + (pelvis.axes @ turns("y", -_STANDING_TILT_RAD))[..., 0]
    return points


class _Body:
    """Works outward from the hips, taking each centre from the best evidence that the marker set has."""

    def __init__(self, markers: Points, measurements: Mapping[str, float]) -> None:
        self.markers, self.measurements = markers, measurements
        self.centres = or_unseen(
            {name: markers[name] for name in ("left_hip", "right_hip", "pelvis_front", "pelvis_tag")}
        )
        self.pelvis = axes_from("y", markers["left_hip"] - markers["right_hip"], "z", UP)
        reaches = [
            reach(
                markers[f"{side}_hip"],
                first_seen(*(markers[f"{side}_{name}"] for name in ("ankle_lateral", "ankle", "heel"))),
            )
            for side in SIDES
        ]
        self.leg = float(np.fmax.reduce(reaches))

    def add_leg(self, side: str) -> None:
        at, centres = self.markers, self.centres
        hip, heel = at[f"{side}_hip"], at[f"{side}_heel"]
        centres[f"{side}_heel"], centres[f"{side}_toe"] = heel, self._ball_of_foot(side)
        rough_ankle = first_seen(at[f"{side}_ankle_lateral"], at[f"{side}_ankle"])
        if not seen(rough_ankle).any():
            rough_ankle = centres[f"{side}_ankle"] = self._ankle_without_markers(side)
        rough_knee = first_seen(at[f"{side}_knee_lateral"], at[f"{side}_knee"])
        if not seen(rough_knee).any():
            rough_knee = self._knee_without_markers(side, rough_ankle)

        # The hinge axis that leads inward from a lateral marker depends on the centres in turn.
        thigh = axes_from("z", hip - rough_knee, "y", self.pelvis[..., 1])
        shank = axes_from("z", rough_knee - rough_ankle, "y", self.pelvis[..., 1])
        for _ in range(2):
            knee = self._centre(side, "knee", rough_knee, thigh)
            ankle = self._centre(side, "ankle", rough_ankle, shank)
            thigh, shank = limb_axes(self.pelvis, [hip, knee, ankle, at["unseen"]], folds=-1)
        centres |= {f"{side}_knee": knee, f"{side}_ankle": ankle}
        centres[f"{side}_thigh_marker"] = self._thigh_marker(side)
        if seen(at[f"{side}_knee_medial"]).any():
            centres[f"{side}_thigh_tag"] = at[f"{side}_knee_lateral"]
        across_foot = at[f"{side}_metatarsal_5"] - at[f"{side}_metatarsal_1"]
        centres[f"{side}_foot_tag"] = centres[f"{side}_toe"] + _LEFTWARD[side] * across_foot

    def add_upper_body(self) -> None:
        at, centres = self.markers, self.centres
        left, right = at["left_acromion"], at["right_acromion"]
        centres["neck"] = first_seen((left + right) / 2, at["neck"])
        if distance(left, right) < _NARROWEST_SHOULDERS * self.leg:
            left = right = at["unseen"]
        trunk = axes_from("z", (left + right) / 2 - _middle(at, "left_hip", "right_hip"), "y", left - right)
        drop = _SHOULDER_BELOW_ACROMION * distance(left, right) * trunk[..., 2]
        for side in SIDES:
            shoulder = first_seen(at[f"{side}_acromion"] - drop, at[f"{side}_shoulder"])
            styloids = [f"{side}_wrist_radial", f"{side}_wrist_ulnar"]
            wrist = first_seen(
                _middle(at, *styloids), at[f"{side}_wrist"], at[f"{side}_wrist_back"], *(at[name] for name in styloids)
            )
            rough_elbow = first_seen(at[f"{side}_elbow_lateral"], at[f"{side}_elbow"])
            elbow = rough_elbow
            for _ in range(2):
                upper_arm, _ = limb_axes(trunk, [shoulder, elbow, wrist, at["unseen"]], folds=1)
                elbow = self._centre(side, "elbow", rough_elbow, upper_arm)
            centres |= {f"{side}_shoulder": shoulder, f"{side}_elbow": elbow, f"{side}_wrist": wrist}
        front = _middle(at, "left_head_front", "right_head_front")
        centres["head"] = first_seen((front + _middle(at, "left_head_back", "right_head_back")) / 2, at["head"], front)
        centres["head_tag"] = centres["head"] + at["left_head_front"] - at["right_head_front"]

    def _centre(self, side: str, joint: str, rough: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """Midway between a joint's two markers, or half its width inward from the lateral one; else `rough`."""
        lateral = self.markers[f"{side}_{joint}_lateral"]
        if rough is not lateral:
            return rough
        offset = self.leg * np.array(_FROM_LATERAL[joint])
        if 0 < (width := self.measurements.get(f"{side}_{joint}_width", 0)) < 0.25:
            offset[1] = width / 2 + _SKIN_TO_MARKER_M
        offset[1] *= -_LEFTWARD[side]
        return first_seen(
            (lateral + self.markers[f"{side}_{joint}_medial"]) / 2, ClusterPose(lateral, axes).world(offset)
        )

    def _thigh_marker(self, side: str) -> np.ndarray:
        """A point that turns with the thigh: on the knee's axis, else carried by the markers on the thigh."""
        at, knee = self.markers, self.centres[f"{side}_knee"]
        on_axis = knee + unit(at[f"{side}_knee_lateral"] - at[f"{side}_knee_medial"])
        names = [name for name in members(at, f"{side}_thigh") if not name.endswith("trochanter")]
        leg_seen = (seen(knee) & seen(self.centres[f"{side}_ankle"]))[:, None]
        thigh = fitted_pose({name: np.where(leg_seen, at[name], np.nan) for name in names}, names)
        if thigh is None:
            return on_axis
        return first_seen(on_axis, knee + thigh.axes @ typical(to_local(thigh.axes, self.pelvis[..., 1])))

    def _ball_of_foot(self, side: str) -> np.ndarray:
        heel, first, second, fifth, toe, tip = (
            self.markers[f"{side}_{name}"]
            for name in ("heel", "metatarsal_1", "metatarsal_2", "metatarsal_5", "toe", "toe_tip")
        )
        inward = -_LEFTWARD[side] * _FOREFOOT_HALF_WIDTH * self.leg * self.pelvis[..., 1]
        return first_seen(
            second, (first + fifth) / 2, toe, tip + _TIP_TO_BALL * (heel - tip), fifth + inward, first - inward, tip
        )

    def _ankle_without_markers(self, side: str) -> np.ndarray:
        heel, ball = self.centres[f"{side}_heel"], self.centres[f"{side}_toe"]
        self.centres[f"{side}_ankle"] = heel + (ball - heel) / 3  # near enough to tell when the foot is flat
        foot = ClusterPose(heel, foot_axes(self.centres, side, self.pelvis))
        # Heel markers sit at any height, but those on the forefoot cannot.
        height = typical(foot.local(ball))[2] + _ANKLE_ABOVE_BALL * self.leg
        guess = foot.world(np.array([_ANKLE_AHEAD_OF_HEEL * self.leg, 0, height]))
        shank = fitted_pose(self.markers, members(self.markers, f"{side}_shank"))
        return guess if shank is None else pivot(shank, foot, guess, _ANKLE_DOUBT_M)[1]

    def _knee_without_markers(self, side: str, ankle: np.ndarray) -> np.ndarray:
        hip = self.markers[f"{side}_hip"]
        thigh = fitted_pose(self.markers, members(self.markers, f"{side}_thigh"))
        shank = fitted_pose(self.markers | {"ankle": ankle}, ["ankle", *members(self.markers, f"{side}_shank")])
        if thigh is None or shank is None:
            return self.markers["unseen"]
        # First guess: a thigh and a shank of one length, straight where the leg reaches farthest, bending forward.
        bulge = np.sqrt(np.maximum(0, reach(hip, ankle) ** 2 - norm(hip - ankle) ** 2)) / 2
        guess = (hip + ankle) / 2 + bulge[:, None] * unit(np.cross(self.pelvis[..., 1], hip - ankle))
        return np.mean(pivot(thigh, shank, guess, _KNEE_DOUBT_M), axis=0)


def reach(hip: np.ndarray, foot: np.ndarray) -> float:
    """The distance between them when the leg is straightest."""
    spans = norm(hip - foot)
    return float(np.percentile(spans[seen(spans)], 98)) if seen(spans).any() else np.nan
