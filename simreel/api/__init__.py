"""What the commands do, as functions. `simreel` exports each of these names."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from typing_extensions import override

from simreel import fitting, tracing
from simreel import log as logs
from simreel.cache import Cache
from simreel.engines import get_engine
from simreel.engines.script import Replicable
from simreel.engines.verification import Verification, verify_file, verify_text
from simreel.files import replacing
from simreel.fitting import Fit, Validation
from simreel.log import Stats
from simreel.log import export as exporting
from simreel.log.deadlock import deadlock_problems
from simreel.log.diff import Difference, compare_logs
from simreel.log.suspicions import suspicions
from simreel.model import ClosedForm, Model, closed_form, load_model
from simreel.model.actions import checked_actions, read_actions
from simreel.model.subject import Subject
from simreel.model.warnings import model_warnings
from simreel.portable.errors import CheckFailed, InputError, Problem, RunError, SimreelError
from simreel.portable.spec import Json, Limits
from simreel.portable.trace.notebooks import is_script
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.simulation_function import simulation
from simreel.progress import Progress
from simreel.site import build as building
from simreel.site.goals import load_with_goals
from simreel.site.output.closing_report import closing_report
from simreel.site.output.notebook import replayer_html
from simreel.site.output.verification import SiteVerification, verify_site
from simreel.site.scenery import usual_presentation
from simreel.site.starter import new_site
from simreel.studies.optimising import Optimisation, run_optimisation
from simreel.studies.replications import Design, Estimate
from simreel.studies.scenarios import Comparison, Sweep, run_comparison, run_sweep
from simreel.studies.study import Study, run_study
from simreel.studies.workers import Workers

__all__ = [
    "CheckFailed",
    "ClosedForm",
    "Comparison",
    "Difference",
    "Estimate",
    "Fit",
    "InputError",
    "Log",
    "Model",
    "Optimisation",
    "Problem",
    "Recorder",
    "RunError",
    "SimreelError",
    "SiteVerification",
    "Stats",
    "Study",
    "Sweep",
    "Validation",
    "Verification",
    "build",
    "check",
    "compare",
    "diff",
    "export",
    "fit",
    "import_csv",
    "load_model",
    "new",
    "optimise",
    "optimize",
    "read_log",
    "run",
    "simulation",
    "stats",
    "study",
    "sweep",
    "trace",
    "validate",
    "verify",
]

AnyPath = str | os.PathLike[str]
Params = Mapping[str, float] | None


class Log(logs.Log):
    """A checked event log. In a notebook it shows its replayer."""

    labels: Mapping[str, str] = {}
    _model: Model | None = None
    notes: Sequence[str] = ()
    """What could not be traced, what an import guessed, what is suspect, or that a run ends in deadlock."""
    problems: Sequence[Problem] = ()
    """The warnings among those, as data."""

    @classmethod
    def same_as(cls, checked: logs.Log, name: str) -> Self:
        """Return a log that has been checked as one of this class, without checking it again."""
        log = cls.__new__(cls)
        vars(log).update(vars(checked), name=name)
        return log

    def _repr_html_(self) -> str:
        model = self._model or Subject(
            "Replay", self.catalog.default_labels, {}, presentation=usual_presentation(self)
        )
        return replayer_html(self, replace(model, labels={**model.labels, **self.labels}), self.problems)


class _Logging(Progress):
    @override
    def warn(self, problem: Problem) -> None:
        logging.getLogger("simreel").warning("%s", problem, extra={"problem": problem})


def _model(model: Model | AnyPath, params: Params) -> Model:
    return model.with_params(params or {}) if isinstance(model, Model) else load_model(model, params)


def _replicable(model: Model | AnyPath, params: Params) -> Replicable:
    return _model(model, params) if isinstance(model, Model) else load_with_goals(model, params)


def _log(log: logs.Log | AnyPath) -> logs.Log:
    return log if isinstance(log, logs.Log) else read_log(log)


def run(
    model: Model | AnyPath,
    *,
    engine: str = "rust",
    seed: int = 42,
    params: Params = None,
    actions: Sequence[Json] | AnyPath = (),
    max_events: int = Limits.max_events,
) -> Log:
    """Return the log of one run.

    `params` override the file's, and `actions` are a list or a JSON file of one. Raises InputError for a bad
    model or argument, and RunError if the engine cannot run it to its end.
    """
    checked = _model(model, params)
    if isinstance(actions, str | os.PathLike):
        taken = read_actions(Path(actions), checked)
    else:
        taken = checked_actions(actions, checked)
    spec = checked.spec(int(seed) if isinstance(seed, Integral) else seed, taken)
    pieces: list[bytes] = []
    with checked.placing_errors():
        get_engine(engine).run(spec, pieces.append, Limits(max_events))
    log = Log(b"".join(pieces))
    log.labels, log._model = checked.labels, checked
    log.problems = deadlock_problems(log.stats)
    log.notes = [problem.message for problem in log.problems]
    return log


def read_log(path: AnyPath) -> Log:
    """Return the log in a file.

    Raises InputError, naming the first event that its own model does not allow.
    """
    log = Log.open(Path(path))
    log.problems = suspicions(log)
    log.notes = [str(problem) for problem in log.problems]
    return log


def trace(
    script: AnyPath,
    *,
    seed: int | None = None,
    params: Params = None,
    env: int | None = None,
    time_unit: str | None = None,
    args: Sequence[str] = (),
    downtime: str | Sequence[str] = (),
) -> Log:
    """Run a script in a Python of its own, and return its log. What it prints is dropped.

    Raises InputError, with the script's file and line, if it fails.
    """
    names = [downtime] if isinstance(downtime, str) else downtime
    job = tracing.script_at(Path(script), env, time_unit, args, downtime=names)
    [traced] = tracing.trace(job, [seed], params or {})
    log = Log.same_as(traced.log, str(script))
    log.problems = [*traced.warnings, *suspicions(log)]
    log.notes = [str(problem) for problem in log.problems]
    return log


def import_csv(path: AnyPath | Any, **choices: Any) -> Log:
    """Return the log in a table: a file of any kind that `simreel import` reads, or a data frame.

    The keywords are the fields of `simreel.log.importing.Choices`. Raises InputError if the table is wrong,
    or can be read in two ways.
    """
    from simreel.log import importing  # polars takes a while to import.

    source = Path(path) if isinstance(path, str | os.PathLike) else path
    imported, guesses, warnings = importing.import_csv(source, importing.Choices(**choices))
    log = Log.same_as(imported, imported.name)
    log.problems = warnings
    log.notes = [*(f"{what}: {guess}" for what, guess in guesses.items()), *map(str, warnings)]
    return log


def _recorded(source: logs.Log | AnyPath | Any, options: dict[str, Any]) -> logs.Log:
    """Return the log of a table, a script or a log's file, and pass its warnings to the logger."""
    path = Path(source if isinstance(source, str | os.PathLike) else "")
    if isinstance(source, logs.Log) or path.suffix.lower() == ".json":
        if options:
            message = f"`{next(iter(options))}` is for a table or a script, and this is a log"
            raise InputError(message, kind="conflict", value=next(iter(options)))
        return _log(source)
    log = (trace if is_script(path.name) else import_csv)(source, **options)
    for problem in log.problems:
        _Logging().warn(problem)
    return log


def fit(source: logs.Log | AnyPath | Any, *, hold_out: float = fitting.HOLD_OUT, **options: Any) -> Fit:
    """Return a model of the process in a table, a log or a script, tested on the last part of it.

    The other keywords are those of `import_csv` or of `trace`. Reasons to distrust the model also go to the
    logger `simreel`. Raises InputError if the source is wrong, or has too little to fit.
    """
    fitted = fitting.fit(_recorded(source, options), Progress(), hold_out)
    for problem in fitted.problems:
        if problem.kind != "assumed":
            _Logging().warn(problem)
    return fitted


def validate(
    model: Model | AnyPath,
    log: logs.Log | AnyPath | Any,
    *,
    params: Params = None,
    whole: bool = False,
    seed: int = Design.seed,
    **options: Any,
) -> Validation:
    """Return how far a model agrees with a table, a log or a script. Its `ok` is the verdict.

    With the log that the model was fitted to, only the part that was kept aside counts, unless `whole`.
    Raises InputError if either is wrong, and RunError if a run fails.
    """
    return fitting.validate(_model(model, params), _recorded(log, options), Progress(), whole, seed)


def export(log: logs.Log | AnyPath, *, format: str = "events") -> str:
    """Return a log as CSV text: `events`, `vidigi`, `mining` or `lifecycle`. Raises InputError."""
    return exporting.export(_log(log), format)


def stats(log: logs.Log | AnyPath, *, warmup: float = 0) -> Stats:
    """Return a log's statistics, from the end of any warm-up. Raises InputError if it is not a sound log."""
    return _log(log).stats_after(warmup) if warmup else _log(log).stats


def check(model: Model | AnyPath, *, params: Params = None) -> ClosedForm:
    """Return the solution of a model's traffic equations.

    Its warnings go to the logger `simreel`. Raises InputError with every problem in the model.
    """
    checked = _model(model, params)
    for problem in model_warnings(checked):
        _Logging().warn(problem)
    return closed_form(checked.spec())


def diff(left: logs.Log | AnyPath, right: logs.Log | AnyPath) -> Difference:
    """Return how two logs differ. Raises InputError if either is not a sound log."""
    return compare_logs(_log(left), _log(right))


def verify(
    what: logs.Log | AnyPath, *, script: AnyPath | None = None, args: Sequence[str] = ()
) -> Verification | SiteVerification:
    """Regenerate a log, or every log of a built site, and return a result whose `ok` is the verdict.

    A traced log needs its `script`, which is then run. Raises InputError if there is nothing to regenerate
    from, and RunError if a log's engine cannot run here.
    """
    named = None if script is None else Path(script)
    if isinstance(what, logs.Log):
        return verify_text(what.text, what.name, named, args)
    return (
        verify_site(Path(what), Progress()) if Path(what).is_dir() else verify_file(Path(what), named, args)
    )


def new(folder: AnyPath, *, example: str | None = None, source: AnyPath | None = None) -> None:
    """Write a starter site, one with an example of the gallery, or a draft report on a `source`.

    That is a model, a script, a table or a log. Raises InputError if the folder is neither new nor
    empty, there is no such example, or the source is wrong.
    """
    new_site(Path(folder), example, None if source is None else Path(source), _Logging())


def build(
    source: AnyPath, output: AnyPath = "dist", *, single_file: bool = False, cache: bool = True
) -> Path:
    """Build a site, and return the folder or the file that was written.

    Its warnings go to the logger `simreel`, each as its record's `problem`, and so does a list of what it
    makes public. Raises InputError for a bad source, RunError if a run fails, and CheckFailed if one does not
    repeat or the engines disagree.
    """
    store = Cache.default() if cache else Cache(None)
    if single_file:
        target = building.single_file_target(Path(source), Path(output))
        site, html = building.render_single_file(Path(source), _Logging(), store)
        with replacing(target) as file:
            file.write(html)
    else:
        target = Path(output)
        site = building.build(Path(source), target, _Logging(), store)
    if report := closing_report(site):
        logging.getLogger("simreel").warning(report)
    return target


class Replicating(TypedDict, total=False):
    """The options of `study`, `compare`, `sweep` and `optimise`, with the commands' defaults."""

    engine: str
    replications: int
    seed: int
    warmup: float
    confidence: float


def study(
    model: Model | AnyPath,
    *,
    params: Params = None,
    precision: float | None = None,
    metric: str = "throughput",
    workers: int | None = None,
    scheduler: str | None = None,
    **design: Unpack[Replicating],
) -> Study:
    """Return a model's metrics over many replications, each with its confidence interval.

    With a `precision`, it goes on until the interval of `metric` is within that share of its mean. Raises
    InputError for a bad model or option, and RunError if a run fails.
    """
    with Workers(workers, scheduler) as pool:
        return run_study(_replicable(model, params), Design(**design), pool, Progress(), precision, metric)


def compare(
    model: Model | AnyPath,
    scenarios: Mapping[str, Mapping[str, float]],
    *,
    params: Params = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **design: Unpack[Replicating],
) -> Comparison:
    """Return each named set of parameters' paired differences from the model. Raises as `study` does."""
    with Workers(workers, scheduler) as pool:
        return run_comparison(_replicable(model, params), scenarios, Design(**design), pool, Progress())


def sweep(
    model: Model | AnyPath,
    grid: Mapping[str, Sequence[float]],
    *,
    params: Params = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    **design: Unpack[Replicating],
) -> Sweep:
    """Return the metrics at every point of a grid. With the cache, it resumes. Raises as `study` does."""
    with Workers(workers, scheduler, Cache.default() if cache else None) as pool:
        first = {name: values[0] for name, values in grid.items() if len(values)}
        return run_sweep(
            _replicable(model, {**(params or {}), **first}), grid, Design(**design), pool, Progress()
        )


def optimise(
    model: Model | AnyPath,
    grid: Mapping[str, Sequence[float]],
    *,
    minimise: str | None = None,
    maximise: str | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    require: str | Sequence[str] = (),
    params: Params = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    **design: Unpack[Replicating],
) -> Optimisation:
    """Return the best setting of a grid that meets each requirement, such as `"targets.seen >= 0.9"`.

    Its `best` is None if none does. With the cache, it resumes. Raises as `study` does.
    """
    with Workers(workers, scheduler, Cache.default() if cache else None) as pool:
        return run_optimisation(
            _replicable(model, params),
            grid,
            Design(**design),
            pool,
            Progress(),
            minimise=minimise or minimize,
            maximise=maximise or maximize,
            require=[require] if isinstance(require, str) else require,
        )


optimize = optimise
