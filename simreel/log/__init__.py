"""Logs: reading, checking, measuring and comparing them."""

from simreel.log.reading import Log, read_log
from simreel.log.stats import Stats

__all__ = ["Log", "Stats", "read_log"]
