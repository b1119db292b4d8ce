/** salabim's own film: the build's on request, or one rendered in the reader's browser. */

import { download } from "../download.ts";
import type { Header } from "../log/header.ts";
import { Cancelled, type FilmRun, type Page } from "../site.ts";
import { part, say, watchView, write } from "../ui/dom.ts";
import { milliseconds, reason } from "../ui/format.ts";
import { onPress, showLoading } from "../ui/python-loading.ts";
import { readSeed } from "../ui/seed-box.ts";
import { FilmPlayer } from "./film/film-player.ts";

interface Options {
  header: Header;
  script: object;
  /** The hash of the build's log. */
  log: string;
  themes: Record<"light" | "dark", { url: string; pixels: string }>;
}

export function film(figure: HTMLElement, options: Options, { producers }: Page): void {
  const player = new FilmPlayer(figure);
  const [status, button] = [part(figure, "status"), part(figure, "render")];
  const link = part<HTMLAnchorElement>(figure, "download");
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const theme = () => (dark.matches ? "dark" : "light");
  const built = () => figure.dataset.root + options.themes[theme()].url;
  let rendered = false;

  const offer = button.textContent;
  const relabel = () => {
    const size = producers.pythonHas("film") ? "" : ` (${button.dataset.extra} more)`;
    write(button, producers.pythonHas() ? `Render it here${size}` : offer);
  };
  showLoading(figure, producers, relabel);
  watchView(figure, (visible) => visible || player.pause());

  async function loadBuilt(): Promise<void> {
    try {
      await player.load(await download(built()));
      say(status, "");
    } catch (error) {
      say(status, `The film did not load: ${reason(error)}.`, "bad");
    }
  }

  link.href = built();
  dark.onchange = () => {
    if (rendered) return;
    link.href = built();
    if (player.loaded) loadBuilt();
  };
  onPress(part(figure, "play"), async () => (player.loaded ? player.toggle() : loadBuilt()));

  onPress(button, async () => {
    const seed = readSeed(part(figure, "seed"));
    if (seed === undefined) return;
    const chosen = theme();
    say(status, "Rendering…");
    try {
      const run = await producers.film({ ...options.header, seed }, { ...options.script, theme: chosen });
      await player.load(run.webp);
      if (rendered) URL.revokeObjectURL(link.href);
      rendered = true;
      link.href = URL.createObjectURL(new Blob([run.webp], { type: "image/webp" }));
      link.download = `film-seed-${seed}.webp`;
      const where = `in this tab, on ${run.runtime} in Pyodide, in ${milliseconds(run.ms)}`;
      write(part(figure, "facts"), `Drawn by salabim ${where}, with seed ${seed}.`);
      if (seed === options.header.seed) judge(status, run, options.log, options.themes[chosen].pixels);
      else
        say(
          status,
          `Log ${run.sha256.slice(0, 12)}, pixels ${run.pixels.slice(0, 12)}. The build did not film this seed.`,
        );
      relabel();
    } catch (error) {
      if (error instanceof Cancelled) say(status, "Cancelled.");
      else say(status, `salabim did not render: ${reason(error)}. Press the button again to retry.`, "bad");
    }
  });
}

function judge(status: HTMLElement, run: FilmRun, log: string, pixels: string): void {
  const line = (what: string, ours: string, built: string) =>
    `${what} ${ours.slice(0, 12)} ${ours === built ? "matches" : "does not match"} the build’s.`;
  const text = `${line("The log’s hash", run.sha256, log)} ${line("The pixels’ hash", run.pixels, pixels)}`;
  say(status, text, run.sha256 === log && run.pixels === pixels ? "good" : "bad");
}
