"""The model that a draft fits to its table, so that it can say what a change would do."""

from dataclasses import dataclass

from simreel.engines import get_engine
from simreel.fitting import Fit, fit
from simreel.log.suspicions import sentence
from simreel.portable.errors import InputError
from simreel.portable.spec import Limits
from simreel.progress import Progress
from simreel.site.drafts.findings import Findings, findings_of
from simreel.site.drafts.subjects import FIRST_SEED, DraftSubject


@dataclass(frozen=True)
class FittedDraft:
    """A fit, or else the reason that there is none."""

    name: str
    fit: Fit | None
    statements: list[str]
    """What the reader must know, beside what the figure of its test says."""
    found: Findings | None = None
    """What stands out in the model, if it has pools to vary."""


def fitted_to(subject: DraftSubject, progress: Progress) -> FittedDraft:
    """Return what can be made of a table. Raises RunError if a run of the model fails."""
    name = f"{subject.name}_model"
    try:
        fitted = fit(subject.log, Progress(), title=subject.title)
    except InputError as error:
        progress.note(f"no model was fitted: {error.problems[0].message}")
        return FittedDraft(name, None, [error.problems[0].message])
    for problem in fitted.problems:
        progress.warn(problem)
    own = [
        each
        for each in fitted.problems
        if each.kind != "disagrees" and each not in fitted.validation.problems
    ]
    statements = [sentence(problem) for problem in own]
    if not fitted.pools:
        return FittedDraft(name, fitted, statements)
    log, _ = get_engine("rust").record(fitted.model.spec(FIRST_SEED), Limits())
    as_subject = DraftSubject(name, subject.title, fitted.model, log, {}, fitted.model)
    return FittedDraft(name, fitted, statements, findings_of(as_subject, progress))
