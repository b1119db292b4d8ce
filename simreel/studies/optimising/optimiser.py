"""The race between settings. docs/answers.md has the method in words."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from simreel.engines.script import Replicable
from simreel.model import Model
from simreel.portable.errors import InputError, Problem
from simreel.portable.wording import counted, percent
from simreel.progress import Progress
from simreel.studies.metric_wording import kind_of
from simreel.studies.optimising.evidence import Evidence, Position
from simreel.studies.optimising.question import Question
from simreel.studies.optimising.report import Optimisation, Trial
from simreel.studies.optimising.search import Search
from simreel.studies.replications import Design, Estimate, empty_run, estimates, tables
from simreel.studies.scenarios import outcome_of, paired_spec, setting_text
from simreel.studies.study import report_fields
from simreel.studies.warnings import MANY_LOST
from simreel.studies.workers import AnySpec, Workers

MOST_AXES = 50
_FIRST_RUNS = 5
_LEAST_FOR_A_CHOICE = 20
_MOST_CONFIRMATIONS = 8
_RIVALS_CONFIRMED = 2


def run_optimisation(
    model: Replicable,
    grid: Mapping[str, Sequence[float]],
    design: Design,
    workers: Workers,
    progress: Progress,
    *,
    minimise: str | None = None,
    maximise: str | None = None,
    require: Sequence[str] = (),
) -> Optimisation:
    """Return the best setting of a grid. Raises InputError for a bad option, and RunError if a run fails."""
    if not 0 < len(grid) <= MOST_AXES or not all(map(len, grid.values())):
        message = f"a grid must have from 1 to {MOST_AXES} parameters, each with a value"
        raise InputError(message, kind="limit", value=len(grid))
    design = design.suited_to(model.spec())
    question = question_of(model, design, minimise, maximise, require)
    race = _Race(replace(model, goals=question.goals), grid, question, design, workers, progress)
    for block in range(1, _MOST_CONFIRMATIONS + 1):
        race.narrow_down()
        choice = race.leader if block < _MOST_CONFIRMATIONS else race.safest or race.leader
        fresh = range(block * design.replications, (block + 1) * design.replications)
        [table, *_] = race.run([choice, *race.rivals(choice)[:_RIVALS_CONFIRMED]], fresh)
        choice.confirm(fresh)
        if race.leader is choice:
            break
    return race.report(choice, fresh, table)


def question_of(
    model: Replicable, design: Design, minimise: str | None, maximise: str | None, require: Sequence[str]
) -> Question:
    """Return the question that some options ask of a model. Raises InputError."""
    metrics = design.suited_to(model.spec()).metrics(model.spec(), model.goals.options(design.warmup))
    return Question.of(model, metrics, minimise, maximise, require)


class _Race:
    def __init__(
        self,
        model: Replicable,
        grid: Mapping[str, Sequence[float]],
        question: Question,
        design: Design,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self._model, self._question, self._design = model, question, design
        self._workers, self._progress = workers, progress
        self._grid = {name: sorted(set(values)) for name, values in grid.items()}
        # A misspelt parameter is refused here.
        model.with_params({name: values[0] for name, values in self._grid.items()})
        self._options = question.goals.options(design.warmup)._replace(per=empty_run(model.spec()).per)
        self._names = design.metrics(model.spec(), self._options)
        self._metrics = [question.objective, *(each.metric for each in question.requirements)]
        own = (
            min(values, key=lambda value: abs(value - model.params[name]))
            for name, values in self._grid.items()
        )
        start = tuple(values.index(value) for values, value in zip(self._grid.values(), own, strict=True))
        self._search = Search([len(values) for values in self._grid.values()], start)
        self._specs: dict[Evidence, AnySpec] = {}
        self._values: dict[Evidence, array[float]] = defaultdict(lambda: array("d"))
        """For each setting, a row of `_metrics` for each run."""
        self._allowance = (1 - design.confidence) / 4
        """The doubt that may remain of the leader itself, and as much again of all its rivals together."""
        self._try(self._search.first())

    @property
    def leader(self) -> Evidence:
        """The best by the means so far."""
        return min(self._specs, key=lambda each: each.rank)

    @property
    def safest(self) -> Evidence | None:
        """The best of those that clearly qualify, if any does."""
        safe = (each for each in self._specs if each.qualifies and each.chance_to_fail <= self._allowance)
        return min(safe, key=lambda each: each.rank, default=None)

    def rivals(self, leader: Evidence) -> list[Evidence]:
        """Return the settings that could be better than the leader, the likeliest first."""
        threats = {each: each.threat_to(leader) for each in self._specs if each is not leader}
        ordered = sorted(threats, key=threats.__getitem__, reverse=True)
        ignored = 0.0
        while ordered and (ignored := ignored + threats[ordered[-1]]) <= self._allowance:
            ordered.pop()
        return ordered

    def narrow_down(self) -> None:
        """Double the runs of the contenders until the leader is clear, or they have had all that they may."""
        most = self._design.replications
        while True:
            leader = self.leader
            if further := self._search.further(leader, self._specs):
                self._try(further)
                continue
            contenders = [each for each in self.rivals(leader) if each.searched < most]
            is_in_doubt = leader.qualifies and leader.chance_to_fail > self._allowance
            # Only the runs that a rival shares with the leader can be paired.
            enough = max(
                [_LEAST_FOR_A_CHOICE, *(2 * each.searched for each in contenders if each.cost.error)]
            )
            if leader.searched < most and (is_in_doubt or leader.searched < enough):
                contenders.append(leader)
            if not contenders:
                return
            by_runs = defaultdict(list)
            for each in contenders:
                by_runs[each.searched].append(each)
            for done, settings in by_runs.items():
                self._run_to_choose(settings, range(done, min(most, 2 * done)))

    def _params(self, position: Position) -> dict[str, float]:
        return {
            name: values[index] for (name, values), index in zip(self._grid.items(), position, strict=True)
        }

    def _try(self, positions: Iterable[Position]) -> None:
        scales = [abs(each.bound) or 1 for each in self._question.requirements]
        new = {
            Evidence(position, scales): paired_spec(self._model.with_params(self._params(position)))
            for position in positions
        }
        self._specs |= new
        self._run_to_choose(list(new), range(min(_FIRST_RUNS, self._design.replications)))

    def _run_to_choose(self, settings: Sequence[Evidence], span: range) -> None:
        self.run(settings, span)
        for each in settings:
            each.searched = span.stop

    def run(self, settings: Sequence[Evidence], span: range) -> list[bytes]:
        """Add the replications numbered in `span` to each setting's evidence, and return their tables."""
        what = f"replications {span.start + 1:,} to {span.stop:,} of {counted(len(settings), 'setting')}"
        specs = [self._specs[each] for each in settings]
        with self._model.placing_errors():
            found = list(
                tables(specs, self._design, self._options, self._workers, self._progress, what, span)
            )
        judges = [self._question.cost, *(each.margin for each in self._question.requirements)]
        for setting, table in zip(settings, found, strict=True):
            numbers = memoryview(table).cast("d")
            columns = [numbers[self._names.index(name) :: len(self._names)] for name in self._metrics]
            self._values[setting].extend(value for row in zip(*columns, strict=True) for value in row)
            judged = (map(judge, column) for judge, column in zip(judges, columns, strict=True))
            setting.add(zip(span, zip(*judged, strict=True), strict=True))
        return found

    def report(self, choice: Evidence, fresh: range, table: bytes) -> Optimisation:
        """Return the result, with `table` being the choice's runs on the `fresh` replications."""
        design, question, spec = self._design, self._question, self._specs[choice]
        variant = self._model.with_params(self._params(choice.position))
        seed = design.seeds(spec, fresh).start
        outcome = outcome_of(variant, self._grid, replace(design, seed=seed), self._names, table)
        doubt = choice.chance_to_fail if choice.qualifies else choice.threat_to(choice)
        doubt += sum(each.threat_to(choice) for each in self._specs if each is not choice)
        # The doubt is doubled because the runs also chose which way round each question was put.
        sure = max(0, min(design.confidence, 1 - 2 * doubt))
        rivals = self.rivals(choice)
        tried = sorted(self._specs, key=lambda each: (each is not choice, each.rank))
        problems = [*outcome.problems, *([self._unsure(choice, rivals)] if sure < design.confidence else [])]
        problems += self._of_losses(outcome.metrics)
        is_tie = (each.qualifies and each.rank[1] == choice.rank[1] for each in tried[1:])
        return Optimisation(
            **report_fields(self._model, design, question.goals.unaccepted(problems)),
            objective=question.objective,
            direction=question.direction,
            requirements=question.requirements,
            best=outcome if choice.qualifies else None,
            nearest=None if choice.qualifies else outcome,
            sure=sure,
            ties=sum(is_tie),
            fresh_seed=seed,
            settings=math.prod(map(len, self._grid.values())),
            runs=sum(len(each.runs) for each in tried),
            tried=[self._trial(each, each is choice or each in rivals) for each in tried],
        )

    def _trial(self, setting: Evidence, could_be_best: bool) -> Trial:
        found = estimates(self._values[setting].tobytes(), self._metrics, self._design.confidence)
        return Trial(
            params=self._params(setting.position),
            replications=len(setting.runs),
            metrics=dict(zip(self._metrics, found, strict=True)),
            qualifies=setting.qualifies,
            could_be_best=could_be_best,
        )

    def _of_losses(self, metrics: Mapping[str, Estimate]) -> list[Problem]:
        """Times leave out the items that are lost, and so does a target for a wait that they never began.

        So a setting can improve those by losing more.
        """

        def mean(name: str) -> float:
            return metrics[name].mean or 0 if name in metrics else 0

        spans = [target.span for name in self._metrics if (target := self._question.goals.target(name))]
        if "lost" in self._metrics or any(span.at is None for span in spans):
            return []
        if not spans and all(kind_of(name) != "time" for name in self._metrics):
            return []
        stations = self._model.form.get("station", ()) if isinstance(self._model, Model) else ()
        missed_at = {
            station[way]
            for station in stations
            for way in ("when_full", "on_timeout")
            if way in station and station["name"] in (span.at for span in spans)
        }
        left_out = mean("lost") - sum(mean(f"exits.{name}.count") for name in missed_at)
        if left_out <= MANY_LOST * mean("arrived"):
            return []
        share, items = percent(left_out / mean("arrived"), 0), self._model.presentation.item.many
        what = "the target for a wait leaves" if spans else "the times leave"
        message = (
            f"This setting loses {share} of the {items}{' elsewhere' if spans else ''}, and {what} those out."
        )
        hint = "require a bound on `lost`, or use a target for `time_in_system`"
        return [Problem("lost", message, value=left_out, hint=hint)]

    def _unsure(self, choice: Evidence, rivals: Sequence[Evidence]) -> Problem:
        def words(setting: Evidence) -> str:
            return f"“{self._model.presentation.setting(self._params(setting.position))}”"

        causes = []
        if not choice.qualifies:
            causes.append(f"{words(choice)} does not clearly fail, and may in truth qualify.")
        elif choice.chance_to_fail > self._allowance:
            causes.append("The choice does not clearly qualify, and may in truth fall short.")
            causes += [f"The best that clearly qualifies is {words(self.safest)}."] if self.safest else []
        if rivals and choice.qualifies:
            causes.append(f"{words(rivals[0])} could be better.")
        value = setting_text(self._params((rivals[0] if rivals else choice).position))
        return Problem("unsure", " ".join(causes), value=value, hint="more replications may settle it")
