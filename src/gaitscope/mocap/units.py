"""A file's unit of length: the user's, the file's own, or the one that the body's size and pace allow."""

import logging
import math
from pathlib import Path

from gaitscope.gait.activity import GRAVITY_M_S2
from gaitscope.mocap.recording import UNITS_M, MocapError, stated_unit
from gaitscope.mocap.screening import Stepping

log = logging.getLogger(__name__)

_LEG_RANGE_M = (0.3, 1.2)  # hip to ankle, from a toddler to the tallest adults
_ADULT_LEG_RANGE_M = (0.62, 1.05)  # narrower than the ratio between any two units, so that at most one fits
# Steps a second times the square root of leg length over gravity: about 0.55 in walking, whatever the walker's size.
_ORDINARY_PACE = (0.45, 0.8)


def choose_unit(
    path: Path, leg: float, given: str | float | None, stated: float | None, stepping: Stepping | None = None
) -> float:
    """Metres in the unit of a file whose leg is `leg` long."""
    if given is not None:
        unit = _given_unit(given)
        if not _within(_LEG_RANGE_M, leg * unit):
            raise MocapError(
                f"with the unit {given} a leg is {leg * unit:.3g} m long. Choose another, or leave it out."
            )
        return unit
    if stated is not None and _within(_LEG_RANGE_M, leg * stated):
        return stated
    name = _inferred_unit(leg, stepping)
    if stated is not None:
        log.warning("%s: in its stated unit a leg would be %.3g m long, so it is read as %s.", path, leg * stated, name)
    else:
        log.info(
            "%s: states no unit; taken as %s, for a leg of %.2f m (`units=` changes it).",
            path,
            name,
            leg * UNITS_M[name],
        )
    return UNITS_M[name]


def _within(limits: tuple[float, float], value: float) -> bool:
    return limits[0] < value < limits[1]


def _given_unit(given: str | float) -> float:
    try:
        return stated_unit(str(given)) or float(given)
    except ValueError:
        raise MocapError(f"{given!r} is not a unit. Give {', '.join(UNITS_M)}, or the metres in one unit.") from None


def _inferred_unit(leg: float, stepping: Stepping | None) -> str:
    sizes = {name: leg * unit for name, unit in UNITS_M.items() if _within(_LEG_RANGE_M, leg * unit)}
    paces = {name: stepping.steps_hz * math.sqrt(size / GRAVITY_M_S2) for name, size in sizes.items() if stepping}
    doubt = "its unit"
    adult = next((name for name, size in sizes.items() if _within(_ADULT_LEG_RANGE_M, size)), None)
    if adult is not None:
        # A child's file can look like an adult's in a larger unit, but then the walk is too quick for its legs.
        hurried = stepping is not None and stepping.walking and paces[adult] > _ORDINARY_PACE[1]
        if not hurried or sizes[adult] == min(sizes.values()):
            return adult
        doubt = "its frame rate is too high, or its unit"
    else:
        fitting = [name for name in sizes if name not in paces or _within(_ORDINARY_PACE, paces[name])]
        if len(fitting) == 1:
            return fitting[0]
    readings = "".join(f", {size:.2f} m if that is {name}" for name, size in sizes.items())
    raise MocapError(f"{doubt} cannot be told: a leg is {leg:.4g} long{readings}. Give the unit with `units=`.")
