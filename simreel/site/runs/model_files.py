"""Running a site's model file on its engines, and refusing to go on unless they repeat and agree."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from simreel.cache import Cache
from simreel.engines import ENGINES, Engine
from simreel.engines.base import Obstacle
from simreel.log import Log
from simreel.log.deadlock import deadlock_problems
from simreel.log.diff import event_text, first_difference
from simreel.model import Model
from simreel.model.program import program_of
from simreel.portable import wording
from simreel.portable.errors import CheckFailed, Problem, RunError
from simreel.portable.spec import Limits, Spec
from simreel.progress import Progress
from simreel.site.config import FILE, RunSettings
from simreel.site.runs import agreement, rank_test, ties
from simreel.site.runs.agreement import Figures
from simreel.site.runs.budget import LEAST_FOR_A_BAND, USUAL_ENGINE_REPLICATIONS, USUAL_REPLICATIONS, Budget
from simreel.site.runs.results import EngineResults, Results
from simreel.studies.band import Band, replication_seeds


def run_model(
    name: str,
    model: Model,
    settings: RunSettings,
    named_engines: Collection[str],
    progress: Progress,
    cache: Cache,
) -> Results:
    """Return the runs of a model file. `named_engines` are those that a page asks for, however slow.

    Raises CheckFailed if an engine does not repeat or does not agree, and RunError if one cannot finish.
    """
    try:
        return _ModelRuns(name, model, settings, progress, cache).results(named_engines)
    except (CheckFailed, RunError) as error:
        problems = error.in_file(model.document.name).problems
        raise type(error)([model.placed(problem) for problem in problems]) from None


def run_twice(engine: Engine, spec: Spec) -> tuple[Log, float]:
    """Return a log and the seconds that it took. Raises CheckFailed if a second run gives other bytes."""
    first, seconds = engine.record(spec, Limits())
    pieces: list[bytes] = []
    seconds = min(seconds, engine.run(spec, pieces.append, Limits()))
    if first.text != b"".join(pieces):
        how = how_runs_differ(first, Log(b"".join(pieces), f"engine {engine.name}"))
        message = f"engine {engine.name} does not repeat on seed {spec.seed}: {how}"
        raise CheckFailed(message, kind="mismatch", value=engine.name)
    return first, seconds


def how_runs_differ(first: Log, second: Log) -> str:
    """Return a phrase for the first difference between two runs that should have been the same."""
    at = first_difference(first, second)
    if at is None:
        return "the headers differ"
    return f"event {at.number} was {event_text(at.left)}, then {event_text(at.right)}"


class _References(NamedTuple):
    logs: dict[int, Log]
    seconds: float


class _ModelRuns:
    """The kernel and SimPy always run, so that each has a witness whichever engines the site shows."""

    def __init__(
        self, name: str, model: Model, settings: RunSettings, progress: Progress, cache: Cache
    ) -> None:
        self.name = name
        self.model = model
        self.settings = settings
        self.progress = progress
        self.cache = cache
        self.seeds = list(dict.fromkeys(settings.seeds))
        self.program = program_of(model.spec())
        self.kernel = ENGINES["rust"]
        self.simpy = ENGINES["simpy"]
        self.known_logs: list[Log] = []
        self.kernel_runs = self.references(self.kernel)
        self.first_run = self.kernel_runs.logs[self.seeds[0]].stats
        self.budget = Budget.of(self.first_run)
        self.differ_by_ties: list[Engine] = []
        self.samples: dict[str, list[Figures]] = {}

    def results(self, named_engines: Collection[str]) -> Results:
        for problem in deadlock_problems(self.first_run, lead=f"deadlock on seed {self.seeds[0]}"):
            self.progress.warn(problem.inside(self.name))
        engines, obstacles = self.choose_engines(named_engines)
        band_engine, band_runs = self.band_runs()
        throughputs = [figures["throughput"] for figures in band_runs]
        band = Band.of(throughputs)
        checked = {
            engine.name: self.checked(engine, band) for engine in dict.fromkeys([*engines, self.simpy])
        }
        return Results(
            self.name,
            self.model,
            self.seeds[0],
            {engine.name: checked[engine.name] for engine in engines},
            obstacles,
            throughputs,
            band_engine,
            differ_by_ties=self.differ_by_ties,
            files={f"{self.name}.toml": self.model.document.text.encode()},
        )

    def choose_engines(self, named_engines: Collection[str]) -> tuple[list[Engine], dict[str, Obstacle]]:
        wanted = [ENGINES[name] for name in dict.fromkeys(self.settings.engines or ENGINES)]
        asked_for = {*(self.settings.engines or ()), *named_engines, self.kernel.name, self.simpy.name}
        obstacles = {}
        for engine in wanted:
            is_too_slow = engine.name not in asked_for and self.budget.runs(engine.name) < 2 * len(self.seeds)
            if obstacle := engine.obstacle(self.model.spec()):
                obstacles[engine.name] = obstacle
            elif is_too_slow:
                reason = (
                    f"would take too long on this model, whose first run has {self.budget.events:,} events"
                )
                obstacles[engine.name] = Obstacle("too_slow", reason)
        self.warn_of(obstacles)
        engines = [engine for engine in wanted if engine.name not in obstacles]
        if not engines:
            raise RunError("none of the site's engines can run it here", kind="unsupported")
        return engines, obstacles

    def warn_of(self, obstacles: dict[str, Obstacle]) -> None:
        engines_by_obstacle = defaultdict(list)
        for engine, obstacle in obstacles.items():
            engines_by_obstacle[obstacle].append(engine)
        for obstacle, engines in engines_by_obstacle.items():
            names = wording.listed(engines)
            message = f"left out {names}: {'each' if len(engines) > 1 else 'it'} {obstacle.reason}"
            hint = None
            if obstacle.kind == "too_slow":
                wanted = [name for name in ENGINES if name not in obstacles or name in engines]
                hint = f"to wait for it, put `engines = {json.dumps(wanted)}` in {FILE}"
            self.progress.warn(Problem.of(obstacle.kind, message, within=self.name, value=names, hint=hint))

    def band_runs(self) -> tuple[Engine, list[Figures]]:
        engine, count = self.simpy, self.settings.replications or self.budget.band_replications
        if self.settings.replications is None and count < USUAL_REPLICATIONS:
            if count < LEAST_FOR_A_BAND:
                engine, count = self.kernel, self.budget.kernel_replications
            self.progress.note(
                f"{self.name}: a run has {wording.counted(self.budget.events, 'event')}, so the band is of "
                f"{count} {engine.label} runs; `replications` in {FILE} sets a number of SimPy runs"
            )
        return engine, self.sample(engine, count)

    def checked(self, engine: Engine, band: Band) -> EngineResults:
        logs, seconds = self.kernel_runs if engine is self.kernel else self.references(engine)
        if engine.id == self.kernel.id:
            self.check_same_bytes(engine, logs)
            runs = self.sample(
                self.kernel, self.settings.engine_replications or self.budget.kernel_replications
            )
        elif self.has_same_histories(engine, logs) and not self.settings.engine_replications:
            runs = self.samples.get(engine.name) or self.figures_of(logs)
        else:
            runs = self.checked_sample(engine, logs, band)
        return EngineResults(engine, logs, seconds, [figures["throughput"] for figures in runs])

    def check_same_bytes(self, engine: Engine, logs: dict[int, Log]) -> None:
        """Two engines with one id promise the same bytes."""
        for seed, log in logs.items():
            if log.text != self.kernel_runs.logs[seed].text:
                message = f"engine {engine.name} does not match {self.kernel.name} on seed {seed}"
                raise CheckFailed(message, kind="mismatch", value=engine.name)

    def has_same_histories(self, engine: Engine, logs: dict[int, Log]) -> bool:
        """Only keyed streams promise that, and then only where no tie can be broken in another way."""
        if not self.program.keyed_streams:
            return False
        for seed, log in logs.items():
            if problems := self.compare_items(engine, log, self.kernel_runs.logs[seed]):
                if ties.can_have_ties(self.model.spec()):
                    return False
                raise CheckFailed(problems)
        return True

    def compare_items(self, engine: Engine, log: Log, kernel: Log) -> list[Problem]:
        found = self.cache.fetch_json(
            ["items", engine.name, log.sha256, kernel.sha256],
            lambda: [problem.to_json() for problem in agreement.compare_items(engine.name, log, kernel)],
        )
        return [Problem.from_json(problem) for problem in found]

    def checked_sample(self, engine: Engine, logs: dict[int, Log], band: Band) -> list[Figures]:
        affordable = min(USUAL_ENGINE_REPLICATIONS, self.budget.runs(engine.name) - 2 * len(self.seeds))
        runs = self.samples.get(engine.name) or self.sample(
            engine, self.settings.engine_replications or affordable
        )
        runs = runs or self.figures_of(logs)
        kernel = self.sample(self.kernel, self.budget.kernel_replications)

        def band_problems() -> list[Problem]:
            # A band of a few runs is too uncertain to hold an engine to.
            if band.n < LEAST_FOR_A_BAND:
                return []
            return agreement.compare_with_band(engine.name, runs, band, self.first_run)

        enough = rank_test.least_sample(len(kernel))
        if len(runs) < enough and (agreement.looks_wrong(runs, kernel) or band_problems()):
            runs = self.sample(engine, enough)
        if problems := band_problems() + agreement.compare_samples(engine.name, runs, kernel):
            if not self.agrees_without_ties(engine, max(len(runs), enough)):
                raise CheckFailed(problems)
            message = (
                f"{engine.name} and the kernel differ on `{problems[0].value}`, only because each orders "
                "simultaneous events in its own way"
            )
            self.differ_by_ties.append(engine)
            hint = "if the real times are not so exact, give them a little spread"
            self.progress.warn(
                Problem.of("ties", message, within=self.name, value=problems[0].value, hint=hint)
            )
        return runs

    def agrees_without_ties(self, engine: Engine, count: int) -> bool:
        if not ties.can_have_ties(self.model.spec()):
            return False
        spec = ties.without_ties(self.model.spec(), self.program.horizon)
        kernel = self.replications(self.kernel, spec, self.budget.kernel_replications)
        return not agreement.compare_samples(engine.name, self.replications(engine, spec, count), kernel)

    def figures_of(self, logs: dict[int, Log]) -> list[Figures]:
        return [agreement.figures_of(log.stats) for log in logs.values()]

    def references(self, engine: Engine) -> _References:
        def prove() -> list[bytes]:
            what = f"{self.name}: {engine.name}, each seed twice"
            runs = [
                run_twice(engine, self.model.spec(seed))
                for seed in self.progress.track(self.seeds, what, len(self.seeds))
            ]
            self.known_logs += [log for log, _ in runs]
            return [repr(runs[0][1]).encode(), *(log.text for log, _ in runs)]

        seconds, *texts = self.cache.fetch(_cache_key(engine, self.model.spec(), "logs", self.seeds), prove)
        return _References(dict(zip(self.seeds, map(self.log_of, texts), strict=True)), float(seconds))

    def log_of(self, text: bytes) -> Log:
        """Checking a log takes a while, and two engines with one id give the same bytes."""
        known = next((log for log in self.known_logs if log.text == text), None)
        if known is None:
            known = Log(text)
            self.known_logs.append(known)
        return known

    def sample(self, engine: Engine, count: int) -> list[Figures]:
        """Return the figures of an engine's first replications of the model."""
        if len(self.samples.setdefault(engine.name, [])) < count:
            self.samples[engine.name] = self.replications(engine, self.model.spec(), count)
        return self.samples[engine.name][: max(0, count)]

    def replications(self, engine: Engine, spec: Spec, count: int) -> list[Figures]:
        def replicate() -> list[Figures]:
            runs = engine.replicate(spec, replication_seeds(engine, spec, count), Limits())
            what = f"{self.name}: {engine.name}, {wording.counted(count, 'replication')}"
            return [agreement.figures_of(run) for run in self.progress.track(runs, what, count)]

        return list(self.cache.fetch_json(_cache_key(engine, spec, "figures", count), replicate))


def _cache_key(engine: Engine, spec: Spec, *what: object) -> list[object]:
    return [engine.name, engine.runtime(), spec.header(engine.id), *what]
