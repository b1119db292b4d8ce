"""Logs: reading, checking, measuring and comparing them."""

from simreel._kernel.answer_types import Stats
from simreel.log.reading import Log, read_log

__all__ = ["Log", "Stats", "read_log"]
