"""The commands that make and show sites."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

Source = Annotated[
    Path | None,
    typer.Argument(metavar="[SRC]", help="The site's folder; by default site_src, or else this one."),
]


def _source(given: Path | None) -> Path:
    return given or Path("site_src" if Path("site_src").is_dir() else ".")


def build(
    source: Source = None,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")] = Path("dist"),
) -> None:
    """Run a site's models and write its pages."""
    from simreel.cli.terminal import TerminalProgress
    from simreel.site.build import build

    site = build(_source(source), output, TerminalProgress())
    print(f"Wrote {len(site.files)} files to {output}", file=sys.stderr)


def serve(
    source: Source = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Build a site and serve it on this machine. A site that is already built is served as it is."""
    from simreel.cli.terminal import TerminalProgress
    from simreel.server.static import static_server
    from simreel.site.build import build
    from simreel.site.output import MANIFEST

    folder = _source(source)
    with tempfile.TemporaryDirectory() as scratch:
        built = folder if (folder / MANIFEST).exists() else Path(scratch, "site")
        with static_server(built, host, port) as server:
            if built != folder:
                build(folder, built, TerminalProgress())
            print(f"Serving http://{host}:{server.server_port}/ (Ctrl-C stops)", flush=True)
            server.serve_forever()


def fetch(
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="By default pillow, which films need.")
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option("--from", help="A folder, an archive or an address; by default Pyodide's CDN."),
    ] = None,
) -> None:
    """Get Pyodide and its wheels, so that sites host them. Each file is checked against its pinned hash."""
    from simreel.cli.terminal import TerminalProgress
    from simreel.site import pyodide

    pins = pyodide.fetch(packages or ["pillow"], origin or pyodide.CDN, TerminalProgress())
    print(f"{len(pins)} files are checked and in {pyodide.folder()}")
