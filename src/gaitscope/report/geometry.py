"""A result's skeleton, skin and points, as things to draw."""

import numpy as np

from gaitscope.body_model import Motion
from gaitscope.body_model.skeleton import BONES, POINT_SEGMENTS, POINTS, SEGMENT_JOINTS, SEGMENTS
from gaitscope.body_model.surface import pose_body
from gaitscope.gait.display import SIDE_COLOURS
from gaitscope.gait.visibility import measurable
from gaitscope.simulation.mesh import grid_mesh
from gaitscope.tracker.result import TrackedMotion

BONE_POINTS = np.array([[POINTS.index(end) for end in bone] for bone in BONES])
POINT_SIDES = [name.partition("_")[0] if "_" in name else "centre" for name in POINTS]
COLOURS = SIDE_COLOURS | {"centre": (90, 98, 110), "cloud": (112, 124, 140)}  # RGB

_LATITUDES, _LONGITUDES = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 11), np.arange(16) * np.pi / 8, indexing="ij")
_DIRECTIONS = [np.cos(_LATITUDES) * np.cos(_LONGITUDES), np.cos(_LATITUDES) * np.sin(_LONGITUDES), np.sin(_LATITUDES)]
_SPHERE = grid_mesh(np.stack(_DIRECTIONS, axis=-1), np.zeros(3), 0, closed=True)


def known_segments(motion: Motion) -> np.ndarray:
    """(frames, segments) False where a rotation is only a placeholder."""
    return np.stack([measurable(motion, segment) for segment in SEGMENTS], axis=1)


def known_points(segments: np.ndarray) -> np.ndarray:
    """(frames, points) from (frames, segments): a point is known with the segment that carries it."""
    known = segments[:, POINT_SEGMENTS]
    for index, name in enumerate(SEGMENTS):
        if name.endswith("thigh"):  # hips are located even where the pelvis's tilt is not
            known[:, [0, SEGMENT_JOINTS[index]]] |= segments[:, [index]]
    return known


def skin_vertices(motion: TrackedMotion, row: int) -> np.ndarray:
    """(ellipsoids, vertices, 3) on the body's ellipsoids. The skin lies within a few millimetres of their union."""
    centres, axes, radii = pose_body(motion.body, motion.points[row], motion.orientations[row])
    return centres[:, None] + (_SPHERE.vertices * radii[:, None]) @ axes.mT


def skin_faces(motion: TrackedMotion) -> np.ndarray:
    """(triangles, 3) indices into the flattened `skin_vertices`."""
    starts = len(_SPHERE.vertices) * np.arange(len(motion.body.radii))
    return (starts[:, None, None] + _SPHERE.faces).reshape(-1, 3)


def cloud_at(motion: TrackedMotion, row: int) -> np.ndarray:
    """(n, 3) what the cameras saw of the walker in one frame."""
    return motion.cloud[motion.cloud_frames == motion.frames[row]]
