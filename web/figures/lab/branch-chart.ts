/** The chart under a lab's scrubber: one count in this branch, against the same count in the original. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { html, part, write } from "../../ui/dom.ts";
import { amount } from "../../ui/format.ts";
import { drawLines, sampleRun } from "../replay/run-chart.ts";

/** Something that the reader can choose to have counted. */
interface Series {
  /** The name of its place, or "" for the whole system. */
  name: string;
  label: string;
  count(fold: Fold): number;
}

interface ChartedRun {
  className: string;
  fold: Fold;
  /** The element in the key that shows its present count. */
  readout: HTMLElement;
}

export class BranchChart {
  private readonly select: HTMLSelectElement;
  private readonly series: Series[];
  private readonly original: ChartedRun;
  private readonly branch: ChartedRun;
  private now = 0;
  private end = 0;

  constructor(
    private readonly figure: HTMLElement,
    original: Log,
    labelOf: (place: number) => string,
  ) {
    this.series = seriesOf(original, labelOf);
    this.original = { className: "original", fold: new Fold(original), readout: html("b") };
    this.branch = { className: "branch", fold: new Fold(original), readout: html("b") };
    this.select = part(figure, "series");
    this.select.replaceChildren(
      ...this.series.map(({ name, label }) => html("option", { value: name }, label)),
    );
    this.select.onchange = () => this.draw();
    part(figure, "queue-key").replaceChildren(
      html("li", { class: this.branch.className }, "This branch ", this.branch.readout),
      html("li", { class: this.original.className }, "Original ", this.original.readout),
    );
    const frame = part(figure, "queues").parentElement;
    frame?.setAttribute("aria-label", "This branch against the original, over the whole run");
  }

  /** Charts a branch up to `end`, which is at least where it and the original end. */
  show(branch: Log, end: number): void {
    this.end = end;
    this.branch.fold = new Fold(branch);
    this.draw();
  }

  /** Charts the first of these places that has a count. */
  choose(places: string[]): void {
    const chosen = places.find((place) => this.series.some(({ name }) => name === place));
    if (chosen === undefined) return;
    this.select.value = chosen;
    this.draw();
  }

  showCountsAt(t: number): void {
    this.now = t;
    for (const { fold, readout } of [this.original, this.branch]) {
      fold.seekTime(t);
      write(readout, amount(this.count(fold)));
    }
  }

  private count(fold: Fold): number {
    return this.series[this.select.selectedIndex]?.count(fold) ?? 0;
  }

  private draw(): void {
    const lines = [this.original, this.branch].map(({ className, fold }) => ({
      className,
      values: sampleRun(fold, this.end, () => this.count(fold)),
    }));
    const range = drawLines(this.figure, lines);
    write(part(this.figure, "queue-top"), range.map(amount).join(" to "));
    this.showCountsAt(this.now);
  }
}

function seriesOf(log: Log, labelOf: (place: number) => string): Series[] {
  const series: Series[] = [{ name: "", label: "Items in the system", count: (fold) => fold.inSystem }];
  for (const [place, { name, kind, is_unlimited }] of log.catalog.places.entries()) {
    if (kind === "exit") {
      series.push({ name, label: `Left at ${labelOf(place)}`, count: (fold) => fold.at(place).total });
    } else if (kind === "station" && !is_unlimited) {
      series.push({ name, label: `Waiting at ${labelOf(place)}`, count: (fold) => fold.at(place).waiting });
    } else if (kind === "resource") {
      series.push({ name, label: `${labelOf(place)} in use`, count: (fold) => fold.at(place).busy });
    } else if (kind === "level") {
      series.push({ name, label: labelOf(place), count: (fold) => fold.at(place).total });
    }
  }
  return series;
}
