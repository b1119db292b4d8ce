"""The engines that are JavaScript or wasm. Node runs the same files that the page loads."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache

from simreel._kernel import problem_from
from simreel.engines.base import Engine
from simreel.files import ASSETS
from simreel.log import Log
from simreel.model.program import program_json, program_of
from simreel.portable.errors import Problem, RunError
from simreel.portable.spec import Limits, Sink, Spec
from simreel.processes import child_process

_OLDEST_NODE = 18


@cache
def _version(node: str | None) -> str:
    if node is None:
        return ""
    return subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip().lstrip("v")


class NodeEngine(Engine):
    """An engine that `node-runner.js` knows by its name."""

    def runtime(self) -> str:
        """Return Node's version."""
        return f"Node {_version(shutil.which('node'))}"

    def missing(self) -> str | None:
        """Return the Node that it needs, unless that is on the path."""
        major = _version(shutil.which("node")).partition(".")[0]
        return None if major.isdigit() and int(major) >= _OLDEST_NODE else f"Node {_OLDEST_NODE} or later"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        [seconds] = self._batch(spec, [spec.seed], sink, limits)
        return seconds

    def _logs(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Log]:
        pieces: list[bytes] = []
        with self._running(spec, limits):
            for _ in self._batch(spec, seeds, pieces.append, limits):
                yield self._checked(b"".join(pieces))
                pieces.clear()

    def _batch(self, spec: Spec, seeds: Sequence[int], sink: Sink, limits: Limits) -> Iterator[float]:
        """Run every seed in one process; after each log has gone to `sink`, yield the seconds it took."""
        job = {
            "header": spec.header(self.id),
            "program": json.loads(program_json(spec)),
            "seeds": list(seeds),
            "maxEvents": limits.max_events,
        }
        command = [shutil.which("node") or "node", str(ASSETS / "node-runner.js"), self.name]
        with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as stderr:
            request.write(json.dumps(job).encode())
            request.seek(0)
            with child_process(command, stdin=request, stdout=subprocess.PIPE, stderr=stderr) as node:
                assert node.stdout
                finished = 0
                # Canonical text holds no line break: a log is one line, and its seconds are the next.
                while piece := node.stdout.readline(1 << 20):
                    sink(piece.removesuffix(b"\n"))
                    if piece.endswith(b"\n"):
                        finished += 1
                        yield float(node.stdout.readline())
            if node.returncode or finished < len(seeds):
                stderr.seek(0)
                raise RunError([_failure(stderr.read(20_000), node.returncode)])


def _failure(stderr: bytes, status: int) -> Problem:
    """The runner writes its problem as JSON, unless Node itself has failed."""
    try:
        return problem_from(stderr)
    except (ValueError, TypeError, KeyError):
        return Problem(
            "failed",
            stderr[:2000].decode(errors="replace").strip() or f"Node stopped early, with status {status}",
        )


class SimScriptEngine(NodeEngine):
    """SimScript, whose stream k is seeded `seed + k`."""

    def seed_spacing(self, spec: Spec) -> int:
        """Return the most streams that a model can have, which is two for each source and step."""
        program = program_of(spec)
        return 2 * (len(program.sources) + len(program.steps))
