"""A film of a run, by salabim's own animator. It gives the same pixels natively and in Pyodide."""

import hashlib
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import salabim as sim
from PIL import Image, ImageFont, ImageSequence

from simreel.portable.canonical import LogWriter
from simreel.portable.engines import salabim_engine
from simreel.portable.film import layout
from simreel.portable.film.layout import FilmSettings
from simreel.portable.program import Program
from simreel.portable.spec import Json, Limits


@dataclass(frozen=True)
class Film:
    """An animated WebP file, and the log of the run that it shows."""

    webp: bytes
    log: bytes


@dataclass(frozen=True)
class Decoded:
    """What a film's file holds."""

    width: int
    height: int
    frames: int
    milliseconds: int
    pixels: str
    """The SHA-256 of every frame's RGB bytes. Encoders differ in their files, and must not in this."""


class _FrameKeeper(sim.Environment):
    """Keeps the frames. salabim would save them lossily, and the pixels would depend on the encoder."""

    def setup(self) -> None:
        self.frames: list[Image.Image] = []

    def insert_frame(self, image: Image.Image, number_of_frames: int = 1) -> None:
        self.frames += [image.convert("RGB")] * number_of_frames


@contextmanager
def _as_in_pyodide() -> Iterator[None]:
    """In Pyodide, salabim asks for no tkinter and no system font, and Pillow shapes text without Raqm."""
    fonts: Any = ImageFont.core
    was_pyodide = sim.salabim.pyodide
    had_raqm = fonts.HAVE_RAQM
    sim.salabim.pyodide = True
    fonts.HAVE_RAQM = False
    try:
        yield
    finally:
        sim.salabim.pyodide = was_pyodide
        fonts.HAVE_RAQM = had_raqm


def render(program: Program, header: Json, settings: FilmSettings, limits: Limits) -> Film:
    """Return the film of a run, with a frame at its start and one at its horizon.

    `program` is the one that `header` compiles to. Raises RunError if the run passes its limits.
    """
    pieces: list[bytes] = []
    log = LogWriter(pieces.append, limits)
    with salabim_engine.ONE_AT_A_TIME, _as_in_pyodide(), tempfile.TemporaryDirectory() as scratch:
        env = _FrameKeeper(**salabim_engine.ENVIRONMENT)
        simulation = salabim_engine.Simulation(program, header["seed"], log, env, layout.Token)
        scene = layout.Scene(simulation, settings)
        step = program.horizon / (settings.frames - 1)
        env.animation_parameters(
            animate=True,
            video=str(Path(scratch, "unused.webp")),
            width=layout.WIDTH,
            height=scene.height,
            background_color=scene.colours.panel,
            fps=settings.fps,
            speed=step * settings.fps,
            show_time=False,
        )
        env.run(till=program.horizon + step / 2)
    log.finish(header)
    file = io.BytesIO()
    first, *rest = env.frames
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=1000 // settings.fps, lossless=True)
    return Film(file.getvalue(), b"".join(pieces))


def decode(webp: bytes) -> Decoded:
    """Return what a film's file holds. Raises OSError if it is not an image."""
    pixels = hashlib.sha256()
    frames = 0
    milliseconds = 0
    with Image.open(io.BytesIO(webp)) as film:
        for frame in ImageSequence.Iterator(film):
            pixels.update(frame.convert("RGB").tobytes())
            frames += 1
            milliseconds += frame.info["duration"]
        return Decoded(film.width, film.height, frames, milliseconds, pixels.hexdigest())


def still(webp: bytes, index: int) -> bytes:
    """Return one frame of a film, as a WebP file of its own. Raises EOFError if there is no such frame."""
    file = io.BytesIO()
    with Image.open(io.BytesIO(webp)) as film:
        film.seek(index)
        film.convert("RGB").save(file, "WEBP", lossless=True)
    return file.getvalue()
