"""Joint centres of a skeleton file.

Rigs disagree on what `Leg` and `Shoulder` mean, but agree on feet and hands. So those are found by name, and the
joints above them by the hierarchy.
"""

import re
from collections.abc import Mapping

import numpy as np

from gaitscope.body_model.skeleton import SIDES
from gaitscope.mocap.gaps import fill_short_gaps, without_spikes
from gaitscope.mocap.recording import Hierarchy, MocapError, Points, RawRecording
from gaitscope.mocap.vectors import distance, norm, seen, to_local, unit

# Patterns for a name's end, in lower case and without separators, so that any prefix is allowed.
_NAMES = {
    "ankle": "foot|ankle|talus",
    "knee": "knee|shin|shank|calf|tibia|lowe?r?leg|leg",
    "wrist": "hand|wrist",
    "elbow": "forearm|lowe?r?arm|elbow|radius",
}
_SIDE_NAMES = {"left": "left|lft|lf|l", "right": "right|rgt|rt|r"}
_SUFFIX = r"(joint|jnt|bone|bind|0*1)?$"
# Bones within a limb that only share out its twist.
_HELPER = re.compile(r"((roll|twist|dummy|helper)\d*|(thigh|shin|arm)[lr]001|leg02|arm02)(left|right|[lr])?\d*$")
_TOE = re.compile(r"toe|ball")
_TWISTING = (("thigh", "hip", "knee"), ("foot", "ankle", "toe"), ("upper_arm", "shoulder", "elbow"))

_FROZEN_RAD = 0.02  # no captured joint is ever this still
_SPIKE = 0.1  # thigh lengths
_JUMP_RATIO = 4.0  # a step this many times the recording's brisk ones is no movement but a change of pose
_ADDED_POSE_S = 0.1  # the longest stretch at either end that may be a calibration pose


def rig_centres(recording: RawRecording, aliases: Mapping[str, str]) -> Points:
    """The points that `motion_from_points` takes, in the file's frame and unit, without added poses."""
    assert recording.hierarchy is not None
    if not seen(recording.positions[:, 0]).any():
        raise MocapError("no frame holds a pose. Check that the person was tracked, and export it again.")
    tree = _Tree(recording, recording.hierarchy, aliases)
    joints: dict[str, int | None] = {}
    for side in SIDES:
        joints |= {f"{side}_{name}": joint for name, joint in tree.limb_joints(side).items()}
    found = {name: joint for name, joint in joints.items() if joint is not None}
    if missing := [f"{side}_ankle" for side in SIDES if f"{side}_hip" not in found]:
        raise MocapError(
            f"no leg was recognised among its joints ({', '.join(recording.labels[:8])}, ...). "
            f"Name {' and '.join(missing)} in an alias file (`aliases=`)."
        )
    points = {name: recording.positions[:, joint] for name, joint in found.items()}

    shared = [joint for joint in tree.ancestors(found["left_hip"]) if joint in tree.ancestors(found["right_hip"])]
    pelvis = shared[0] if shared else None
    # segment: (the joint that turns it, the two ends of its axis)
    bones = {"pelvis": (pelvis, "left_hip", "right_hip")} | {
        f"{side}_{segment}": (found.get(f"{side}_{start}"), f"{side}_{start}", f"{side}_{end}")
        for side in SIDES
        for segment, start, end in _TWISTING
    }
    if (head := tree.named("head", "head" + _SUFFIX)) is not None:
        top = tree.farthest(head, tree.descendants(head))
        points["head"] = recording.positions[:, [head, head if top is None else top]].mean(axis=1)
        bones["head"] = (head, "head", "left_hip")
    for segment, (joint, start, end) in bones.items():
        if joint is not None and start in points and end in points:
            points[f"{segment}_tag"] = _tag(recording.hierarchy.axes[:, joint], points[start], points[end])

    captured = _captured_frames(recording, list(found.values()))
    unmoved = _never_captured(recording.hierarchy, captured, found, pelvis)
    spike = _SPIKE * distance(points["left_hip"], points["left_knee"])
    kept = {name: np.where(captured[:, None], path, np.nan) for name, path in points.items() if name not in unmoved}
    return {name: fill_short_gaps(without_spikes(path, spike), recording.rate_hz) for name, path in kept.items()}


def _tag(axes: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A point fixed to a bone, along whichever of the bone's own axes lies most across it."""
    lengthwise = np.nansum(np.abs(to_local(axes, unit(end - start))), axis=0)
    return start + axes[:, :, np.argmin(lengthwise)] * norm(end - start)[:, None]


class _Tree:
    """Finds joints in a skeleton file's hierarchy, as indices."""

    def __init__(self, recording: RawRecording, hierarchy: Hierarchy, aliases: Mapping[str, str]) -> None:
        self.hierarchy = hierarchy
        posed = recording.positions[seen(recording.positions[:, 0])]
        self.positions = posed[:: max(1, len(posed) // 10)]
        self.names = [re.sub(r"[\W_]", "", label.lower()) for label in recording.labels]
        self.aliased = {name: recording.labels.index(label) for name, label in aliases.items()}

    def limb_joints(self, side: str) -> dict[str, int | None]:
        def named(part: str) -> int | None:
            sides, names = _SIDE_NAMES[side], _NAMES[part]
            return self.named(f"{side}_{part}", f"(({sides})({names})|({names})({sides})){_SUFFIX}")

        def above(part: str, joint: int | None) -> int | None:
            return self.aliased.get(f"{side}_{part}", self.joint_above(joint))

        def limb_end(part: str, hinge: str) -> int | None:
            """A limb without a foot or a hand ends where its last bone does."""
            if (joint := named(part)) is not None or (joint := named(hinge)) is None:
                return joint
            return self.farthest(joint, [end for end in self.descendants(joint) if self.joint_above(end) == joint])

        ankle, wrist = limb_end("ankle", "knee"), limb_end("wrist", "elbow")
        knee, elbow = above("knee", ankle), above("elbow", wrist)
        foot = [] if ankle is None else self.descendants(ankle)
        toe = next((joint for joint in foot if _TOE.search(self.names[joint])), self.farthest(ankle, foot))
        return {
            "hip": above("hip", knee),
            "knee": knee,
            "ankle": ankle,
            "toe": self.aliased.get(f"{side}_toe", toe),
            "shoulder": above("shoulder", elbow),
            "elbow": elbow,
            "wrist": wrist,
        }

    def named(self, point: str, pattern: str) -> int | None:
        """The topmost joint of that name on the longest chain, which passes over a rig's loose control targets."""
        if point in self.aliased:
            return self.aliased[point]
        matches = [joint for joint, name in enumerate(self.names) if re.search(pattern, name)]
        topmost = [joint for joint in matches if not set(matches).intersection(self.ancestors(joint))]
        depths = [len(self.ancestors(joint)) for joint in topmost]
        if len({self.names[joint] for joint, depth in zip(topmost, depths, strict=True) if depth == max(depths)}) > 1:
            raise MocapError(f"several joints could be {point}. Keep one skeleton, or name it in an alias file.")
        return topmost[int(np.argmax(depths))] if topmost else None

    def ancestors(self, joint: int) -> list[int]:
        """Nearest first."""
        chain = []
        while (joint := self.hierarchy.parents[joint]) >= 0:
            chain.append(joint)
        return chain

    def descendants(self, joint: int) -> list[int]:
        family = {joint}
        for other, parent in enumerate(self.hierarchy.parents):
            if parent in family:
                family.add(other)
        return sorted(family - {joint})

    def span(self, joint: int, other: int) -> float:
        return distance(self.positions[:, joint], self.positions[:, other])

    def joint_above(self, joint: int | None) -> int | None:
        if joint is None:
            return None
        real = (other for other in self.ancestors(joint) if not _HELPER.search(self.names[other]))
        return next((other for other in real if self.span(joint, other) > 0), None)

    def farthest(self, joint: int | None, others: list[int]) -> int | None:
        return None if joint is None else max(others, key=lambda other: self.span(joint, other), default=None)


def _captured_frames(recording: RawRecording, joints: list[int]) -> np.ndarray:
    """(frames,) False for what an exporter added: rest poses at either end, and frames with the root left at zero."""
    at_zero = norm(recording.positions[:, 0]) == 0
    captured = seen(recording.positions[:, 0]) & (~at_zero | (at_zero.mean() >= 0.5))
    rows = np.flatnonzero(captured)
    steps = norm(np.diff(recording.positions[rows][:, joints], axis=0)).max(axis=1)
    if np.isfinite(steps).sum() > 2:
        margin = max(2, _ADDED_POSE_S * recording.rate_hz)
        for jump in np.flatnonzero(steps > _JUMP_RATIO * np.nanpercentile(steps, 90)):
            if jump < margin:
                captured[: rows[jump + 1]] = False
            elif len(steps) - jump <= margin:
                captured[rows[jump + 1] :] = False
    return captured


def _never_captured(
    hierarchy: Hierarchy, captured: np.ndarray, joints: Mapping[str, int], pelvis: int | None
) -> set[str]:
    """The points of parts that are posed but not animated, as a suit worn on the legs alone leaves them."""

    def frozen(joint: int, within: int) -> bool:
        return bool(
            np.ptp(hierarchy.axes[captured, within].mT @ hierarchy.axes[captured, joint], axis=0).max() < _FROZEN_RAD
        )

    names = set()
    for side in SIDES:
        shoulder, elbow = joints.get(f"{side}_shoulder"), joints.get(f"{side}_elbow")
        if shoulder is None or elbow is None:
            continue
        if frozen(elbow, shoulder) and frozen(shoulder, hierarchy.parents[shoulder]):
            names |= {f"{side}_elbow", f"{side}_wrist"}
            if pelvis is not None and frozen(shoulder, pelvis):
                names |= {f"{side}_shoulder", "head"}
    return names
