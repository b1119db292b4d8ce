/** Under a lab's scrubber: a mark for each action, and one count in this branch against the original. */

import type { Action } from "../../log/actions.ts";
import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { html, part, svg, write } from "../../ui/dom.ts";
import { clockText, decimal } from "../../ui/format.ts";

const SAMPLES = 400;

interface Series {
  name: string;
  label: string;
  count(fold: Fold): number;
}

function seriesOf(log: Log, label: (place: number) => string): Series[] {
  const all = log.model.places.flatMap(({ name, kind, servers }, place): Series[] => {
    if (kind === "exit")
      return [{ name, label: `Left at ${label(place)}`, count: (it) => it.at(place).total }];
    if (kind === "source" || servers === Infinity) return [];
    return [{ name, label: `Waiting at ${label(place)}`, count: (it) => it.at(place).waiting }];
  });
  return [{ name: "", label: "Items in the system", count: (fold) => fold.inSystem }, ...all];
}

export class BranchChart {
  private readonly select: HTMLSelectElement;
  private readonly series: Series[];
  private t = 0;
  private readonly lines: { fold: Fold; kind: string; words: string; value: HTMLElement }[];

  constructor(
    private readonly figure: HTMLElement,
    original: Log,
    label: (place: number) => string,
  ) {
    this.series = seriesOf(original, label);
    this.select = part(figure, "series");
    this.select.replaceChildren(...this.series.map((it) => html("option", { value: it.name }, it.label)));
    this.lines = [
      { fold: new Fold(original), kind: "original", words: "Original ", value: html("b") },
      { fold: new Fold(original), kind: "branch", words: "This branch ", value: html("b") },
    ];
    const keys = this.lines.map(({ kind, words, value }) => html("li", { class: kind }, words, value));
    part(figure, "queue-key").replaceChildren(...keys.reverse());
    this.select.onchange = () => this.draw();
  }

  show(branch: Log): void {
    Object.assign(this.lines[1] ?? {}, { fold: new Fold(branch) });
    this.draw();
  }

  /** Chart the first of these places that has a count. */
  choose(places: string[]): void {
    const name = places.find((place) => this.series.some((it) => it.name === place));
    if (name === undefined) return;
    this.select.value = name;
    this.draw();
  }

  /** Write both counts as they are at `t`. */
  read(t: number): void {
    this.t = t;
    for (const { fold, value } of this.lines) write(value, decimal(this.count(fold, t)));
  }

  private count(fold: Fold, t: number): number {
    fold.seek(fold.log.countAt(t));
    return this.series[this.select.selectedIndex]?.count(fold) ?? 0;
  }

  private draw(): void {
    const samples = this.lines.map(({ fold }) =>
      Array.from({ length: SAMPLES + 1 }, (_, step) =>
        this.count(fold, (fold.log.model.horizon * step) / SAMPLES),
      ),
    );
    const top = Math.max(1, ...samples.flat());
    const chart = part<SVGSVGElement>(this.figure, "queues");
    chart.setAttribute("viewBox", `0 0 ${SAMPLES} 100`);
    chart.parentElement?.setAttribute("aria-label", "This branch against the original, over the whole run");
    chart.replaceChildren(
      ...this.lines.map(({ kind }, line) => {
        const points = samples[line]?.map(
          (count, step) => `${step},${(100 - (count / top) * 100).toFixed(1)}`,
        );
        return svg("polyline", { class: `line ${kind}`, points: points?.join(" ") ?? "" });
      }),
    );
    write(part(this.figure, "queue-top"), `0 to ${decimal(top)}`);
    this.read(this.t);
  }
}

function describe({ action, args }: Action, label: (name: string) => string): string {
  const [first = "", second, third] = args.map((it) => (typeof it === "string" ? label(it) : String(it)));
  const words: Record<string, string> = {
    crash: `Crash ${first}`,
    restore: `Restore ${first}`,
    set_servers: `Set the servers of ${first} to ${second}`,
    set_param: `Set ${args[0]} to ${second}`,
    publish: `Publish ${second} from ${first}`,
    bind: `Bind ${first} → ${second}`,
    unbind: `Unbind ${first} → ${second}; its share goes to ${third}`,
  };
  return words[action] ?? action;
}

/** One button above the scrubber for each instant with actions. */
export function markActions(
  row: HTMLElement,
  log: Log,
  label: (name: string) => string,
  seek: (t: number) => void,
): void {
  const { unit, horizon } = log.model;
  const actions = log.header.actions ?? [];
  const marks = [...new Set(actions.map(({ at }) => at))].map((t) => {
    const here = actions.filter(({ at }) => at === t);
    const title = `${clockText(t, unit, horizon)}: ${here.map((it) => describe(it, label)).join(". ")}`;
    const kind = here.some(({ action }) => action === "crash" || action === "unbind")
      ? "flag breaks"
      : "flag";
    const mark = html("button", {
      type: "button",
      class: kind,
      title,
      "aria-label": title,
      "data-locks": "",
    });
    mark.style.left = `${(t / horizon) * 100}%`;
    mark.onclick = () => seek(t);
    return mark;
  });
  row.replaceChildren(...marks);
}
