"""`Motion`: a recording on the one skeleton, whatever sensor made it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from gaitscope.body_model.kinematics import point_positions, quaternion_matrices, segment_orientations
from gaitscope.body_model.skeleton import LENGTHS, POINTS, SEGMENTS, SIDES

if TYPE_CHECKING:
    import xarray

Side = Literal["left", "right"]
ContactKind = Literal["strike", "toe_off"]
Sensor = Literal["markers", "skeleton", "stereo", "depth", "silhouettes", "monocular"]  # silhouettes: distant cameras
SENSORS = get_args(Sensor)
_PER_FRAME = ("times", "frames", "root", "rotations_xyzw", "confidence")


@dataclass(frozen=True)
class Contact:
    """A foot meeting or leaving the floor, as the recording's file gives it. It is not checked against the feet."""

    side: Side | None  # None from a force plate, which cannot tell
    kind: ContactKind
    time: float  # on the clock of `Motion.times`
    source: Literal["file", "plates"]  # an event that the lab marked, or a plate's vertical force crossing 20 N
    position: tuple[float, float, float] | None = None  # a plate's centre of pressure, in the floor frame


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """Metres, seconds and radians in the floor frame: Z up, with the floor at Z = 0.

    Every number is finite. A segment that was not observed has confidence 0, and its rotation and length are
    placeholders (or, in a tracked walk's hidden frames, the motion model's prediction).
    """

    times: np.ndarray  # (frames,) float64, increasing, on the recording's own clock
    frames: np.ndarray  # (frames,) the source's frame numbers, from 0
    root: np.ndarray  # (frames, 3) midway between the hip joint centres
    rotations_xyzw: np.ndarray  # (frames, segments, 4) relative to the parent; the pelvis's, to the floor frame
    lengths: np.ndarray  # in the order of LENGTHS
    confidence: np.ndarray  # (frames, segments) from 0, not observed, to 1
    sensor: Sensor
    belt_velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))  # of a treadmill's surface
    floor_to_source: np.ndarray = field(default_factory=lambda: np.eye(4))  # into the rig's or the file's frame
    contacts: tuple[Contact, ...] = ()  # in order of time; a slice keeps them all

    def __post_init__(self) -> None:
        count = len(self.times)
        shapes = {
            "times": (count,),
            "frames": (count,),
            "root": (count, 3),
            "rotations_xyzw": (count, len(SEGMENTS), 4),
            "lengths": (len(LENGTHS),),
            "confidence": (count, len(SEGMENTS)),
            "belt_velocity": (3,),
            "floor_to_source": (4, 4),
        }
        for name, shape in shapes.items():
            values = np.asarray(getattr(self, name), dtype=np.int64 if name == "frames" else np.float64)
            if values.shape != shape or not np.isfinite(values).all():
                raise ValueError(f"Motion.{name} must be finite and of shape {shape}; its shape is {values.shape}")
            object.__setattr__(self, name, values)
        if (np.diff(self.times) <= 0).any():
            raise ValueError("Motion.times must increase")
        if self.sensor not in SENSORS:
            raise ValueError(f"Motion.sensor must be one of {', '.join(SENSORS)}")

    def __repr__(self) -> str:
        span = f", {self.times[0]:.2f} to {self.times[-1]:.2f} s" if len(self) else ""
        return f"<{type(self).__name__} from {self.sensor}: {len(self)} frames{span}, legs of {self.leg_length:.2f} m>"

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Motion":
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_FRAME})

    @cached_property
    def orientations(self) -> np.ndarray:
        """(frames, segments, 3, 3): each segment's axes, as columns, in the floor frame."""
        return segment_orientations(quaternion_matrices(self.rotations_xyzw))

    @cached_property
    def points(self) -> np.ndarray:
        """(frames, points, 3) in the floor frame, in the order of POINTS."""
        return point_positions(self.root, self.orientations, self.lengths)

    @property
    def source_points(self) -> np.ndarray:
        """`points` in the rig's or the mocap file's frame, in metres."""
        return self.points @ self.floor_to_source[:3, :3].T + self.floor_to_source[:3, 3]

    @property
    def leg_length(self) -> float:
        """Hip to ankle along the bones, averaged over both legs."""
        return sum(self.length(f"{side}_{part}") for side in SIDES for part in ("thigh", "shank")) / 2

    def point(self, name: str) -> np.ndarray:
        """One point's (frames, 3) path in the floor frame."""
        return self.points[:, POINTS.index(name)]

    def length(self, name: str) -> float:
        return float(self.lengths[LENGTHS.index(name)])

    def to_xarray(self) -> "xarray.Dataset":
        """The joints' `position`, the segments' `rotation` and `confidence`, and the body's `length`s, by name."""
        import xarray

        return xarray.Dataset(
            {
                "position": (("time", "joint", "space"), self.points, {"units": "m"}),
                "rotation": (("time", "segment", "quaternion"), self.rotations_xyzw),
                "confidence": (("time", "segment"), self.confidence),
                "length": ("part", self.lengths, {"units": "m"}),
            },
            coords={
                "time": ("time", self.times, {"units": "s"}),
                "frame": ("time", self.frames),
                "joint": list(POINTS),
                "space": list("xyz"),
                "segment": list(SEGMENTS),
                "quaternion": list("xyzw"),
                "part": list(LENGTHS),
            },
            attrs={"sensor": self.sensor},
        ).copy(deep=True)
