"""Running commands and skipping work that is already done. It needs only the standard library."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
CRATE = ROOT / "rust-kernel"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "simreel" / "tools"


class Failed(Exception):
    """A step failed, and the message says which."""


def say(message: str) -> None:
    """Tell the developer, on stderr, which step is starting or how one ended."""
    print(f"==> {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> None:
    """Run a command with its output on ours; `env` adds to the environment. Raises Failed if it fails."""
    words = [str(word) for word in command]
    try:
        status = subprocess.run(words, cwd=cwd, env={**os.environ, **(env or {})}).returncode
    except OSError as error:
        raise Failed(f"cannot run {words[0]}: {error.strerror}") from None
    if status:
        raise Failed(f"`{' '.join(words)}` exited with {status}")


def output(*command: str | Path) -> str:
    """Return what a command prints, or nothing when it is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def matching(*patterns: str) -> list[Path]:
    """Return the files of the checkout that match any of these patterns, in order."""
    return sorted({path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()})


def digest(paths: Iterable[Path], root: Path = ROOT) -> str:
    """Return one hash over the names and contents of some files."""
    total = hashlib.sha256()
    for path in sorted(paths):
        total.update(path.relative_to(root).as_posix().encode() + b"\0")
        total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def once(stamp: Path, inputs: Iterable[Path], step: Callable[[], None]) -> None:
    """Run `step` unless `stamp` says that it last succeeded on these same inputs."""
    current = digest(inputs)
    if not stamp.exists() or stamp.read_text() != current:
        stamp.unlink(missing_ok=True)
        step()
        stamp.write_text(current)
