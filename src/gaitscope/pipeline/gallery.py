"""A database's recordings in memory, with the classifiers fitted to them, kept in step with the file."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gaitscope.codec import DamagedError, from_compact, from_npz, to_compact
from gaitscope.errors import InputError
from gaitscope.pipeline.sensors import bare, branch
from gaitscope.storage.database import DatabaseError, Kind, Recording, transaction

log = logging.getLogger(__name__)


class Gallery:
    """The recordings of one kind. Nothing learnt from them is ever stored, so forgetting one leaves no trace."""

    def __init__(self, path: Path, kind: Kind) -> None:
        self._path, self._kind, self._branch = path, kind, branch(kind)
        self.revision = ("", 0)
        self.recordings: list[Recording] = []
        self.features: list[Any] = []
        self._fitted: dict[str, tuple[Any, int]] = {}  # each with the number of recordings that it has seen

    def refresh(self) -> None:
        """Read what has been enrolled since the last call, or everything if anything was removed."""
        with transaction(self._path) as store:
            revision = store.revision()
            if revision[0] != self.revision[0] or revision[1] < self.revision[1]:
                self.revision, self.recordings, self.features, self._fitted = (revision[0], 0), [], [], {}
            new = [each for each in store.recordings(after=self.revision[1]) if each.kind == self._kind]
            features = [self._decode(store.features(each, self._branch.recipe)) for each in new]
        # Stale features are made outside the transaction, which would keep writers waiting.
        remade = {each: self._remake(each) for each, cached in zip(new, features, strict=True) if cached is None}
        for recording, cached in zip(new, features, strict=True):
            if (usable := remade.get(recording, cached)) is not None:
                self.recordings.append(recording)
                self.features.append(usable)
        self.revision = revision
        if remade:
            with suppress(DatabaseError), transaction(self._path, write=True) as store:  # it may be read-only
                for recording, made in remade.items():
                    if made is not None:
                        store.cache(recording, self._branch.recipe, to_compact(made))

    def classifier(self, method: str, parameters: Mapping[str, Any] | None) -> Any:
        """Fitted to every recording. Those enrolled since it was fitted are added to it, where the method can."""
        key = repr((method, sorted((parameters or {}).items())))
        estimator, seen = self._fitted.pop(key, (self._branch.classifier(method, parameters), 0))
        if seen < len(self.recordings):
            if seen and hasattr(estimator, "partial_fit"):
                estimator.partial_fit(self.features[seen:], [each.person for each in self.recordings[seen:]])
            else:
                views = {"views": [each.view for each in self.recordings]} if self._kind == "camera" else {}
                estimator.fit(self.features, [each.person for each in self.recordings], **views)
        self._fitted[key] = estimator, len(self.recordings)
        return estimator

    def _decode(self, cached: bytes | None) -> Any:
        with suppress(DamagedError):
            return cached and from_compact(self._branch.features_type, cached)
        return None

    def _remake(self, recording: Recording) -> Any:
        walk = load(self._path, recording)
        try:
            return self._branch.features(walk)
        except InputError as error:
            log.warning("%s: %s's recording %s is left out: %s", self._path, recording.person, recording.id, error)
            return None


def load(path: Path, recording: Recording) -> Any:
    """A recording's whole Motion, or its CameraWalk."""
    with transaction(path) as store:
        content = store.content(recording)
    try:
        return bare(from_npz(branch(recording.kind).walk_type, content))
    except DamagedError as error:
        raise DatabaseError(f"{path}: the recording {recording.id} is unreadable ({error}). Enrol it again.") from error
