"""The skeleton, its motion and its skin. Pure functions, no I/O."""

from gaitscope.body_model.motion import Contact, Motion

__all__ = ["Contact", "Motion"]
