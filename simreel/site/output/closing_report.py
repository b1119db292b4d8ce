"""What an author should read as a build ends."""

from simreel.site.context import Site
from simreel.site.output.privacy import disclosures


def closing_report(site: Site) -> str:
    """Return what is now public, and what a single file lacks. It is empty when there is nothing to say."""
    lines = []
    public = [f"  - {line}" for line in disclosures(site)]
    if public:
        lines += [f"Anyone who has the {'file' if site.single_file else 'site'} can read:", *public]
    if site.left_out:
        lines += ["A single file has to leave out:", *(f"  - {what}" for what in site.left_out)]
    return "\n".join(lines)
