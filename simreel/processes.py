"""Other processes: how many to start, and seeing that none outlives the job that it was started for."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

_children: set[int] = set()
_stopping = threading.Event()


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


@contextmanager
def child_process(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command and yield it, and wait for it after the block. Raises OSError if it cannot start.

    If the block fails, the command is ended, with every process that it has started.
    """
    with subprocess.Popen(command, **options) as child:
        _children.add(child.pid)
        try:
            if _stopping.is_set():
                raise SystemExit
            yield child
            wait_for(child)
        except BaseException:
            end_tree(child.pid)
            raise
        finally:
            _children.discard(child.pid)


def wait_for(child: "subprocess.Popen[bytes]") -> int:
    """Wait for a process to end, and return its exit status."""
    # On Windows, Ctrl-C does not end a wait that has no time limit.
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(0.2 if sys.platform == "win32" else None)


def end_tree(pid: int) -> None:
    """End a process of ours at once, with all that it has started."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()


def stop_cleanly_on_signals() -> None:
    """Make a signal end this command's children and then unwind it, so that drafts are cleared away."""

    def stop(number: int, _: FrameType | None) -> None:
        _stopping.set()
        # The threads that wait for these would otherwise hold up the way out.
        for pid in list(_children):
            end_tree(pid)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)


def end_with(parent: int) -> None:
    """End this process and its own when `parent` ends, which may have had no chance to see to that."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        end_tree(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def become_worker(parent: int) -> None:
    """Set up a process of a pool to end with its parent, and to ignore Ctrl-C.

    Ctrl-C reaches every process of a terminal, and is the parent's to act on.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(parent)
