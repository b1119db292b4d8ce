"""Running a site's model on every engine, and refusing to go on unless they repeat and agree."""

import statistics
from dataclasses import dataclass, field
from functools import cached_property

from simreel.cache import Cache
from simreel.engines import ENGINES, Engine
from simreel.engines.script import ScriptModel
from simreel.log import Log
from simreel.log.diff import event_text, first_difference
from simreel.model import ClosedForm, Model, closed_form
from simreel.portable import wording
from simreel.portable.errors import CheckFailed, InputError, RunError
from simreel.portable.spec import Limits, Spec
from simreel.progress import Progress
from simreel.site.config import RunSettings
from simreel.studies.band import Band, replication_seeds

BAND_ENGINE = "simpy"


@dataclass(frozen=True)
class EngineResults:
    engine: Engine
    logs: dict[int, Log]
    """The reference logs, by seed. Each came out the same twice."""
    seconds: float
    """How long the first seed took."""
    throughputs: list[float]
    """Of its own replications."""

    @property
    def mean(self) -> float:
        return statistics.mean(self.throughputs)


@dataclass(frozen=True)
class Results:
    name: str
    model: Model
    seed: int
    engines: dict[str, EngineResults]
    left_out: dict[str, str] = field(default_factory=dict)
    """The engines that did not run, and why."""
    throughputs: list[float] = field(default_factory=list)
    """Of the replications that make the band. A script or a stored log has none."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The model's file, or all that a script reads."""
    modules: frozenset[str] = frozenset()
    """What a script's runs imported."""
    folders: frozenset[str] = frozenset()
    """Those that a script needs beside it, even when they are empty."""
    is_listed: bool = True
    """Whether the site holds its files to read. A script's are there only for a `source` figure."""
    is_rerun: bool = False
    """Whether a `python` figure needs a script's files, to run it in the browser."""

    @property
    def kind(self) -> str:
        return (
            "script"
            if isinstance(self.model, ScriptModel)
            else "model file"
            if self.model.document
            else "log"
        )

    @property
    def published(self) -> dict[str, str]:
        """Where each of its files is in the site."""
        folder = f"models/{self.name}" if self.kind == "script" else "models"
        return {name: f"{folder}/{name}" for name in self.files if self.is_listed}

    @property
    def log(self) -> Log:
        """The first reference run of the first engine."""
        return self.paths[self.path(None)].logs[self.seed]

    @cached_property
    def closed_form(self) -> ClosedForm:
        self._need_a_model_file("a closed form")
        return closed_form(self.model.spec())

    @cached_property
    def band(self) -> Band:
        self._need_a_model_file("a band")
        return Band.of(self.throughputs)

    def _need_a_model_file(self, what: str) -> None:
        if self.kind != "model file":
            raise InputError(f"`{self.name}` is a {self.kind}, and only a model file has {what}")

    @property
    def paths(self) -> dict[str, EngineResults]:
        """One engine for each id: of two that give the same logs, the later."""
        by_id = {results.engine.id: name for name, results in self.engines.items()}
        return {name: self.engines[name] for name in by_id.values()}

    def path(self, engine: str | None) -> str:
        """The name on the page of an engine that ran; by default, of the first."""
        if engine is None or engine in self.paths:
            return engine or next(iter(self.paths))
        for name, results in self.paths.items():
            if engine in ENGINES and results.engine.id == ENGINES[engine].id:
                return name
        why = self.left_out.get(
            engine, "it is not among the site's `engines`" if self.throughputs else f"that is a {self.kind}"
        )
        raise InputError(f"engine `{engine}` did not run `{self.name}`: {why}")


def run_model(name: str, model: Model, settings: RunSettings, progress: Progress, cache: Cache) -> Results:
    """Raises CheckFailed, naming the engine, when a run does not repeat or an engine leaves the band."""
    try:
        return _Study(name, model, settings, progress, cache).run()
    except (CheckFailed, RunError) as error:
        raise type(error)(f"{model.document and model.document.name}: {error}") from None


@dataclass
class _Study:
    name: str
    model: Model
    settings: RunSettings
    progress: Progress
    cache: Cache

    def run(self) -> Results:
        engines, left_out = self.choose_engines()
        references = {engine.name: self.references(engine) for engine in engines}
        throughputs = self.replications(ENGINES[BAND_ENGINE], self.settings.replications)
        band = Band.of(throughputs)
        results: dict[str, EngineResults] = {}
        for engine in engines:
            count = self.settings.engine_replications
            own = throughputs if engine.name == BAND_ENGINE else self.replications(engine, count)
            result = EngineResults(engine, *references[engine.name], own)
            _hold_to_band(result, band)
            for other in results.values():
                _hold_to_twin(result, other)
            results[engine.name] = result
        assert self.model.document
        files = {f"{self.name}.toml": self.model.document.text.encode()}
        return Results(self.name, self.model, self.settings.seeds[0], results, left_out, throughputs, files)

    def choose_engines(self) -> tuple[list[Engine], dict[str, str]]:
        wanted = [ENGINES[name] for name in dict.fromkeys(self.settings.engines)]
        left_out = {
            engine.name: f"it {why}" for engine in wanted if (why := engine.obstacle(self.model.spec()))
        }
        for why in dict.fromkeys(left_out.values()):
            names = wording.listed(name for name in left_out if left_out[name] == why)
            self.progress.note(
                f"{self.name}: left out {names}: {why.replace('it ', 'each ', ' and ' in names)}"
            )
        engines = [engine for engine in wanted if engine.name not in left_out]
        if not engines:
            raise RunError("none of the site's engines can run it here")
        return engines, left_out

    def key(self, engine: Engine, *what: object) -> list[object]:
        return [engine.name, engine.runtime(), self.model.spec().header(engine.id), *what]

    def references(self, engine: Engine) -> tuple[dict[int, Log], float]:
        seeds = list(dict.fromkeys(self.settings.seeds))

        def prove() -> list[bytes]:
            tracked = self.progress.track(seeds, f"{self.name}: {engine.name}, each seed twice", len(seeds))
            runs = [run_twice(engine, self.model.spec(seed)) for seed in tracked]
            return [repr(runs[0][1]).encode(), *(log.text for log, _ in runs)]

        seconds, *texts = self.cache.fetch(self.key(engine, "logs", seeds), prove)
        return dict(zip(seeds, map(Log, texts), strict=True)), float(seconds)

    def replications(self, engine: Engine, count: int) -> list[float]:
        def replicate() -> list[float]:
            spec = self.model.spec()
            runs = engine.replicate(spec, replication_seeds(engine, spec, count), Limits())
            what = f"{self.name}: {engine.name}, {count} replications"
            return [stats.throughput for stats in self.progress.track(runs, what, count)]

        return list(self.cache.fetch_json(self.key(engine, "throughputs", count), replicate))


def run_twice(engine: Engine, spec: Spec) -> tuple[Log, float]:
    """A log that has been shown to repeat, and the seconds that it took."""
    (first, slow), (second, fast) = engine.record(spec, Limits()), engine.record(spec, Limits())
    if first.text != second.text:
        at = first_difference(first, second)
        how = (
            f"event {at.number} was {event_text(at.left)}, then {event_text(at.right)}"
            if at
            else "the headers differ"
        )
        raise CheckFailed(f"engine {engine.name} does not repeat on seed {spec.seed}: {how}")
    return first, min(slow, fast)


def _hold_to_band(result: EngineResults, band: Band) -> None:
    stats = next(iter(result.logs.values())).stats
    # Throughput moves in steps of one item, so a model with little chance in it has a band too thin to hit.
    one_item = wording.SECONDS[stats.per] / (stats.horizon * wording.SECONDS[stats.time_unit])
    if not band.holds(result.mean, slack=one_item):
        mean, low, high = map(wording.rounded, (result.mean, band.low, band.high))
        raise CheckFailed(
            f"engine {result.engine.name} leaves the band: its {len(result.throughputs)} replications "
            f"average {mean} {wording.per(stats.per)}, and SimPy's allow {low} to {high}"
        )


def _hold_to_twin(result: EngineResults, other: EngineResults) -> None:
    """Two engines with one id promise the same bytes."""
    for seed, log in result.logs.items():
        if result.engine.id == other.engine.id and log.text != other.logs[seed].text:
            raise CheckFailed(
                f"engine {result.engine.name} does not match {other.engine.name} on seed {seed}"
            )
