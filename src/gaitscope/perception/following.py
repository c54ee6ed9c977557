"""The tracker of people: one view's sightings linked over time, and the people ranked as walkers."""

from collections.abc import Iterable, Sequence

import numpy as np

from gaitscope.perception.keypoints import both
from gaitscope.perception.sightings import MASK_SIZE, Sighting

Track = list[Sighting]

# A body is the side of a sighting's mask, about 2 m.
TOP_SPEED_BODIES_S = 2.5  # sideways
JITTER_BODIES = 0.25  # the middle of a mask jumps this much when part of the person is hidden
DEPTH_JITTER = 0.12  # as a share of the distance
SIZE_JITTER = 0.45  # as the logarithm of a ratio
CONTINUOUS_S = 1.5  # after a longer absence, only their looks tell who has come back
SAME_CLOTHES_GREY = 28.0
SAME_HEIGHT = 0.06  # as a share
TURNING_BACK_S = 10.0  # without colours, someone of the same height is taken for the same person only this soon
MIN_SEEN_S = 0.5  # shorter appearances are specks of light, or people at the image's edge
MIN_SHARE_OF_LONGEST = 0.25  # someone glimpsed in front of the walker is not the walker
MIN_STEP_BODIES = 0.06  # ankles that move less than this belong to someone who stands or sits
_ANKLES = both("ankle")


def follow(frames: Iterable[Sequence[Sighting]]) -> list[Track]:
    """Each person's sightings. Walkers come first, from the nearest; then those who are glimpsed, or stand."""
    people: list[Track] = []
    for track in (track for track in link(frames) if len(track) > 2):
        absent = [person for person in people if person[-1].time < track[0].time]
        same = min(absent, key=lambda person: _unlikeness(person, track), default=None)
        if same is not None and _unlikeness(same, track) < 1:
            same += track
        else:
            people.append(track)
    lasting = [person for person in people if person[-1].time - person[0].time >= MIN_SEEN_S]
    stepping = [person for person in lasting if _steps(person)] or lasting
    least = MIN_SHARE_OF_LONGEST * max(map(len, stepping), default=0)
    return sorted(stepping, key=lambda person: (len(person) < least, -np.median([_body(one) for one in person])))


def link(frames: Iterable[Sequence[Sighting]]) -> list[Track]:
    """Unbroken tracks, in the order that they start."""
    tracks: list[Track] = []
    recent: list[Track] = []
    for sightings in filter(None, frames):
        recent = [track for track in recent if sightings[0].time - track[-1].time <= CONTINUOUS_S]
        pairs = [(_surprise(track, one), t, s) for t, track in enumerate(recent) for s, one in enumerate(sightings)]
        free_tracks, free = set(range(len(recent))), set(range(len(sightings)))
        for surprise, t, s in sorted(pairs):
            if surprise < 1 and t in free_tracks and s in free:
                recent[t].append(sightings[s])
                free_tracks.remove(t)
                free.remove(s)
        new = [[sightings[s]] for s in sorted(free)]
        tracks += new
        recent += new
    return tracks


def clothes_apart(first: Sequence[Sighting], second: Sequence[Sighting]) -> float:
    """Below 1 for clothes that look the same; NaN without colours."""
    one, other = (np.median([sighting.colours for sighting in track], axis=0) for track in (first, second))
    return float(np.linalg.norm(one - other, axis=1).max()) / SAME_CLOTHES_GREY


def _body(sighting: Sighting) -> float:
    return sighting.mask_scale * MASK_SIZE


def _centre(sighting: Sighting) -> np.ndarray:
    return sighting.mask_origin + _body(sighting) / 2


def _surprise(track: Track, sighting: Sighting) -> float:
    """Below 1 where the sighting can continue the track."""
    last, earlier = track[-1], track[-min(len(track), 5)]
    elapsed = sighting.time - last.time
    velocity = (_centre(last) - _centre(earlier)) / (last.time - earlier.time) if len(track) > 1 else 0
    miss = np.linalg.norm(_centre(sighting) - _centre(last) - velocity * elapsed) / _body(last)
    sideways = miss / (JITTER_BODIES + TOP_SPEED_BODIES_S * elapsed / min(len(track), 3))
    in_depth = abs(sighting.depth - last.depth) / (DEPTH_JITTER * last.depth + 2 * elapsed + 0.3)
    # A mask of what moves may be any part of someone, but the network's is all of them.
    in_size = abs(np.log(_body(sighting) / _body(last))) / (SIZE_JITTER + elapsed / 2) if sighting.keypoints else 0
    clothes = min(np.nan_to_num(clothes_apart(track[-9:], [sighting])), 3)
    return 0.8 * float(np.nanmax([sideways, in_depth, in_size])) + (0.1 + 0.3 * elapsed) * clothes + 0.1 * elapsed


def _unlikeness(earlier: Track, later: Track) -> float:
    """Below 1 where these may be one person."""
    heights = [np.quantile([np.ptp(one.outline[:, 1]) * one.depth for one in track], 0.8) for track in (earlier, later)]
    in_height, clothes = abs(np.log(heights[0] / heights[1])) / SAME_HEIGHT, clothes_apart(earlier[-30:], later[:30])
    if np.isnan(clothes):
        return float(np.fmax(in_height, (later[0].time - earlier[-1].time) / TURNING_BACK_S))
    return float(np.fmax(clothes, in_height / 2))


def _steps(person: Track) -> bool:
    """Whether their feet are in view and move. Without keypoints, whatever was found has moved."""
    keypoints = [sighting.keypoints for sighting in person if sighting.keypoints]
    ankles = np.array([one.pixels[_ANKLES] for one in keypoints if one.confidence[_ANKLES].max() > 0.5])
    if 5 * len(keypoints) < len(person) or 4 * len(ankles) < len(keypoints):
        return 5 * len(keypoints) < len(person)
    low, high = np.quantile(np.sort(ankles, axis=1), [0.05, 0.95], axis=0)  # sorted, since their labels may flip
    return bool((high - low).max() > MIN_STEP_BODIES * np.median([_body(one) for one in person]))
