"""Other processes: how many to start, and seeing that none outlives the job that it was started for."""

import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType


def core_count() -> int:
    """The cores that this process may use."""
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
