"""Events, cycles, strides and joint angles, from any `Motion`."""

from gaitscope.gait.belt import belt_velocity
from gaitscope.gait.cycles import Bout, find_bouts
from gaitscope.gait.report import GaitReport, analyze
from gaitscope.gait.selection import Selection
from gaitscope.gait.sides import SideMeasures
from gaitscope.gait.strides import Stride

__all__ = ["Bout", "GaitReport", "Selection", "SideMeasures", "Stride", "analyze", "belt_velocity", "find_bouts"]
