"""The two branches of recognition, 3D motion and one camera, behind one set of calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, get_args

from gaitscope import gait
from gaitscope.body_model import Motion
from gaitscope.body_model.surface import Body
from gaitscope.errors import InputError
from gaitscope.storage.database import Kind

if TYPE_CHECKING:
    from gaitscope.recognition.ssp import CameraWalk


@dataclass(frozen=True, eq=False, repr=False)
class FittedMotion(Motion):
    """What a database keeps of a tracked walk: recognition uses the body's shape and the fit's uncertainty."""

    body: Body | None = None
    uncertainty: dict[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Branch:
    noun: str  # for messages: "... recordings"
    walk_type: type[Any]  # what a database keeps
    features_type: type[Any]  # what it caches, and the classifiers take
    features: Callable[[Any], Any]
    recipe: str  # changes whenever `features` does
    methods: Mapping[str, Callable[..., Any]]

    def classifier(self, method: str, parameters: Mapping[str, Any] | None = None) -> Any:
        """An unfitted estimator."""
        if method not in self.methods:
            raise InputError(
                f"the method '{method}' does not take {self.noun} recordings. Choose from: {', '.join(self.methods)}."
            )
        estimator = self.methods[method]()
        known = estimator.get_params()
        if unknown := [name for name in parameters or {} if name not in known]:
            raise InputError(f"'{method}' has no parameter '{unknown[0]}'. Choose from: {', '.join(known)}.")
        return estimator.set_params(**(parameters or {}))


@cache
def branch(kind: Kind) -> Branch:
    if kind == "camera":
        from gaitscope.recognition import ssp

        recipe = f"signature {ssp.FEATURES_VERSION}"
        return Branch("single-camera", ssp.CameraWalk, ssp.Signature, ssp.signature, recipe, ssp.METHODS)
    from gaitscope.motion_model import STYLE_VERSION, Style, style_of
    from gaitscope.recognition.methods import METHODS

    return Branch("3D", FittedMotion, Style, style_of, f"style {STYLE_VERSION}", METHODS)


def check_method(method: str, parameters: Mapping[str, Any] | None) -> None:
    """Refuse, before any input is read, a method or a parameter that neither branch has."""
    refusals = []
    for kind in get_args(Kind):
        if method in branch(kind).methods:
            try:
                if parameters:
                    branch(kind).classifier(method, parameters)
                return
            except InputError as error:
                refusals.append(f"For {branch(kind).noun} recordings, {error}")
    methods = dict.fromkeys(name for kind in get_args(Kind) for name in branch(kind).methods)
    raise InputError(" ".join(refusals) or f"there is no method '{method}'. Choose from: {', '.join(methods)}.")


def kind_of_walk(walk: "Motion | CameraWalk") -> Kind:
    return "motion" if isinstance(walk, Motion) else "camera"


def bare(walk: "Motion | CameraWalk") -> "Motion | CameraWalk":
    """What a database may keep: a tracked walk goes without its cloud, its camera and its video's path."""
    if not isinstance(walk, Motion):
        return walk
    kept = Motion if getattr(walk, "body", None) is None else FittedMotion
    return kept(**{each.name: getattr(walk, each.name) for each in fields(kept)})


@dataclass(frozen=True, eq=False)
class Described:
    """A recording as recognition sees it."""

    kind: Kind
    features: Any
    speed_m_s: float | None
    cadence_steps_min: float | None
    activity: str | None


def describe(walk: "Motion | CameraWalk") -> Described:
    kind = kind_of_walk(walk)
    features = branch(kind).features(walk)
    if not isinstance(walk, Motion):
        return Described(kind, features, None, walk.cadence_steps_min, walk.activity)
    report = gait.analyze(walk)
    return Described(kind, features, report.speed_m_s, report.cadence_steps_min, report.activity)
