"""Everyone whom one group of cameras sees, frame by frame: a detector finds them, and depth adds their points."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gaitscope.errors import InputError
from gaitscope.perception.background import Background
from gaitscope.perception.detectors import Detector
from gaitscope.perception.detectors.background import split_by_outline
from gaitscope.perception.detectors.given import are_silhouettes, given_foreground
from gaitscope.perception.detectors.learned import LearnedDetector, with_keypoints
from gaitscope.perception.pictures import keyframes
from gaitscope.perception.sightings import Detection, Sighting, make_sighting
from gaitscope.perception.steadying import PanError, Steadier
from gaitscope.stereo.capture import Capture
from gaitscope.stereo.depth_images import DepthCamera
from gaitscope.stereo.floor import plane_as_floor
from gaitscope.stereo.frame_sets import FrameSet, read_background, read_stretches
from gaitscope.stereo.groups import CameraGroup
from gaitscope.stereo.lag_check import check_lag
from gaitscope.stereo.observations import Floor
from gaitscope.stereo.rig_check import check_rig
from gaitscope.stereo.room import Layout
from gaitscope.stereo.stereo_depth import StereoDepth


class Watcher:
    """One pass through a group's recording. `floor` is the first that was found on the way."""

    def __init__(self, capture: Capture, group: CameraGroup, detector: Detector) -> None:
        self.capture, self.group, self.detector = capture, group, detector
        self.floor: Floor | None = None
        self._empty_room = read_background(capture, group)
        is_alone = len(capture.rig) == 1 and not capture.is_depth  # a rig's cameras are fixed
        self._steadier = Steadier() if is_alone else None
        self._learned = LearnedDetector(len(group.cameras) > 1, self._empty_room)

    def sightings(self) -> Iterator[list[Sighting]]:
        for number, frame_sets in enumerate(read_stretches(self.capture, self.group)):
            for frame_set, people in zip(frame_sets, self._people(frame_sets, is_first=number == 0), strict=True):
                sightings = [make_sighting(frame_set.time, detection) for detection in people]
                yield self._steadied(frame_set, sightings) if self._steadier else sightings
            frame_sets.clear()  # so that its images are freed before the next stretch is read

    def _steadied(self, frame_set: FrameSet, sightings: list[Sighting]) -> list[Sighting]:
        assert self._steadier
        try:
            return self._steadier.steadied(frame_set.halves[0], self.group.view.size, sightings)
        except PanError:
            raise InputError(
                f"{self.capture.path}: the camera pans, by {frame_set.time:.1f} s. Film from one spot, and hold it "
                "still or stand it on something; `end=` keeps only the part before."
            ) from None

    def _people(self, frame_sets: list[FrameSet], is_first: bool) -> Iterator[Iterable[Detection]]:
        capture, group, depth = self.capture, self.group, None
        if capture.is_depth:
            camera = DepthCamera(group, frame_sets, self._empty_room, capture.depth_scale)
            self._note_floor(camera.layout)
            return map(camera.people, frame_sets)
        if len(group.cameras) > 1:
            check_rig(capture.path, group, frame_sets[len(frame_sets) // 2])
            check_lag(frame_sets, group, [capture.streams[camera.name] for camera in group.cameras])
            depth = StereoDepth(group)
        if is_first and are_silhouettes([frame_sets[index].images[0] for index in keyframes(frame_sets, 3)]):
            self.detector = "background"
        learned = self.detector == "learned" and not capture.masks
        return self._by_network(frame_sets, depth) if learned else self._by_foreground(frame_sets, depth)

    def _by_network(self, frame_sets: Sequence[FrameSet], depth: StereoDepth | None) -> Iterator[list[Detection]]:
        keys, occupied = self._learned.begin([frame_set.picture(self.group) for frame_set in frame_sets])
        if depth:
            depth.survey_around([frame_sets[key] for key in keys], occupied)
            self._note_floor(depth.layout)
        for frame_set, people in zip(frame_sets, self._learned.detections(), strict=True):
            yield [depth.with_points(frame_set, one) for one in people] if depth else people

    def _by_foreground(self, frame_sets: Sequence[FrameSet], depth: StereoDepth | None) -> Iterator[list[Detection]]:
        group, occupied = self.group, depth.survey(frame_sets) if depth else []
        if depth:
            self._note_floor(depth.layout)
        keys = [frame_sets[key].picture(group) for key in keyframes(frame_sets)]
        foreground_of = (
            given_foreground if self.capture.masks else Background(keys, occupied, self._empty_room).foreground
        )
        for frame_set in frame_sets:
            people: Iterable[Detection] = []
            if (foreground := foreground_of(picture := frame_set.picture(group))) is not None:
                pixels = int(np.prod(group.view.size))
                people = depth.people(frame_set, foreground) if depth else split_by_outline(foreground, pixels)
            yield [with_keypoints(picture, one) if self.detector == "learned" else one for one in people]

    def _note_floor(self, layout: Layout) -> None:
        if self.floor is None and layout.plane is not None:
            self.floor = plane_as_floor(layout.plane, self.group.view)
