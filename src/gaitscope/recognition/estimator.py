"""scikit-learn's estimator protocol without its import, which would take half of the time that `identify` has."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from gaitscope.errors import InputError


@dataclass(eq=False)
class Estimator:
    """A classifier of people. Its parameters are its dataclass fields."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := set(params) - set(self.get_params()):
            raise ValueError(f"no parameter {', '.join(sorted(unknown))}; choose from {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), None, ClassifierTags(), input_tags=InputTags(True, False))

    def distances(self, X: Sequence[Any]) -> np.ndarray:
        """(probes, people) in the order of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        """The nearest enrolled person, however far."""
        return self.classes_[self.distances(X).argmin(axis=1)]

    def score(self, X: Sequence[Any], y: Sequence[str]) -> float:
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def _forget_people(self) -> None:
        self.classes_: np.ndarray = np.empty(0, dtype=object)
        self._numbers: dict[Any, int] = {}

    def _number_people(self, X: Sequence[Any], y: Sequence[str]) -> np.ndarray:
        """Each label's place in `classes_`, to whose end new people are added."""
        if len(X) != len(y) or not len(X):
            raise InputError(f"{len(X)} recordings and {len(y)} names were given. Give one or more, each with a name.")
        new = sorted(set(y) - self._numbers.keys())
        self._numbers |= {person: len(self.classes_) + place for place, person in enumerate(new)}
        self.classes_ = np.concatenate([self.classes_, np.array(new, dtype=object)])
        return np.array([self._numbers[person] for person in y])

    def _nearest_per_person(self, people: np.ndarray, distances: np.ndarray) -> np.ndarray:
        nearest = np.full(len(self.classes_), np.inf)
        np.minimum.at(nearest, people, distances)
        return nearest

    def _require(self, name: str, valid: bool, expected: str) -> None:
        if not valid:
            raise InputError(f"the parameter {name} is {getattr(self, name)!r}. Give {expected}.")

    def _require_rate(self, name: str) -> None:
        rate = getattr(self, name)
        self._require(name, isinstance(rate, float) and 0 < rate < 1, "a share between 0 and 1, such as 0.05")
