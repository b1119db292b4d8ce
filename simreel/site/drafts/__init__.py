"""A draft report on an author's own file: a site whose prose they can keep or rewrite."""

import json
from pathlib import Path

from simreel.progress import Progress
from simreel.site.drafts.findings import findings_of
from simreel.site.drafts.fitted import fitted_to
from simreel.site.drafts.subjects import subject_in
from simreel.site.pages.markdown_twin import plain
from simreel.site.pages.templating import templates


def draft_files(source: Path, progress: Progress) -> dict[Path, bytes]:
    """Return the files of a site about a model, a script, a table or a log. Raises InputError or RunError."""
    subject = subject_in(source, progress)
    fitted = fitted_to(subject, progress) if subject.log.header.get("origin") == "imported" else None
    values = {
        "subject": subject,
        "name": subject.name,
        "found": findings_of(subject, progress),
        "fitted": fitted,
    }
    # The templates write references of their own, so theirs are in square brackets.
    writer = templates().overlay(
        autoescape=False,
        variable_start_string="[[",
        variable_end_string="]]",
        keep_trailing_newline=True,
        bytecode_cache=None,
    )
    writer.filters = writer.filters | {
        "plain": _as_text,
        "quoted": lambda text: json.dumps(text, ensure_ascii=False),
    }
    written = {
        Path(name): writer.get_template(f"draft/{name}").render(values).encode()
        for name in ("index.md", "simreel.toml")
    }
    if fitted and fitted.fit:
        written[Path("models", f"{fitted.name}.toml")] = (
            f"#:schema ../model.schema.json\n{fitted.fit.text}".encode()
        )
    return written | {Path("models", name): data for name, data in subject.files.items()}


def _as_text(text: str) -> str:
    """An author's label must be read neither as Markdown nor as a reference."""
    return plain(text).replace("{", "\\{")
