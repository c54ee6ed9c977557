"""A page's template, filled in. Whatever a user wrote is escaped."""

from functools import cache
from typing import Any

import jinja2

from gaitscope.gait.display import ANGLE_LABELS, MEASURE_LABELS, figure
from gaitscope.report import SIGNATURE
from gaitscope.report.geometry import COLOURS


def render(template: str, **content: Any) -> str:
    return _templates().get_template(template).render(**content)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["figure"] = figure
    environment.globals |= {
        "signature": SIGNATURE,
        "colours": COLOURS,
        "measures": MEASURE_LABELS,
        "angles": ANGLE_LABELS,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
