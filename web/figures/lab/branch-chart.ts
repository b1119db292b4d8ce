/** The chart under a lab's scrubber: one count in this branch, against the same count in the original. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import type { Span } from "../../timeline/step-player.ts";
import { assign, html, part, write } from "../../ui/dom.ts";
import { amount, capitalised } from "../../ui/format.ts";
import { replaceRunChart, runChart, sampleRun } from "../replay/run-chart.ts";
import type { Wording } from "../replay/wording.ts";

/** Something that the reader can choose to have counted. */
interface Series {
  /** The name of its place, or "" for the whole system. */
  name: string;
  label: string;
  /** Whether it counts what has gone wrong: a queue, or what is lost. */
  isTrouble?: boolean;
  count(fold: Fold): number;
}

interface ChartedRun {
  label: string;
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
  private span: Span | undefined;

  constructor(
    private readonly figure: HTMLElement,
    original: Log,
    private readonly wording: Wording,
  ) {
    this.series = seriesOf(original, wording);
    this.original = {
      label: "Original",
      className: "original",
      fold: new Fold(original),
      readout: html("b"),
    };
    this.branch = { label: "This branch", className: "branch", fold: new Fold(original), readout: html("b") };
    this.select = part(figure, "series");
    this.select.replaceChildren(
      ...this.series.map(({ name, label }) => html("option", { value: name }, label)),
    );
    this.select.onchange = () => this.draw();
    part(figure, "queue-key").replaceChildren(
      html("li", { class: this.branch.className }, "This branch ", this.branch.readout),
      html("li", { class: this.original.className }, "Original ", this.original.readout),
    );
  }

  /** Charts a branch up to `end`, which is at least where it and the original end. */
  show(branch: Log, end: number): void {
    this.end = end;
    this.branch.fold = new Fold(branch);
    this.draw();
  }

  /** Charts only one span of time, or with none the whole run. */
  narrowTo(span: Span | undefined): void {
    this.span = span;
    this.draw();
  }

  /**
   * Charts what an action on `place` has done to the run that there was `before` it. That is the place's own
   * count if it has changed, and otherwise the queue or the loss that has changed most.
   */
  chooseEffect(before: Log, place: string): void {
    const [earlier = [], later = []] = [new Fold(before), this.branch.fold].map((fold) =>
      sampleRun(fold, this.end, () => this.series.map(({ count }) => count(fold))),
    );
    const changed = this.series
      .map((series, index) => ({
        ...series,
        change: Math.max(
          ...later.map((counts, step) => Math.abs((counts[index] ?? 0) - (earlier[step]?.[index] ?? 0))),
        ),
      }))
      .filter(({ name, change, isTrouble }) => change > 0 && (isTrouble || name === place))
      .sort((a, b) => Number(b.name === place) - Number(a.name === place) || b.change - a.change);
    this.choose(changed.map(({ name }) => name));
    this.showCountsAt(this.now);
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
    const { start, end } = this.span ?? { start: 0, end: this.end };
    const x = `${((t - start) / (end - start)) * 100}%`;
    assign(part(this.figure, "cursor"), { x1: x, x2: x });
    for (const { fold, readout } of [this.original, this.branch]) {
      fold.seekTime(t);
      write(readout, amount(this.count(fold)));
    }
  }

  private count(fold: Fold): number {
    return this.series[this.select.selectedIndex]?.count(fold) ?? 0;
  }

  private draw(): void {
    const series = [this.original, this.branch].map(({ label, className, fold }) => ({
      label,
      className,
      values: sampleRun(fold, this.span?.end ?? this.end, () => this.count(fold), this.span?.start),
    }));
    const title = this.series[this.select.selectedIndex]?.label ?? "";
    const chart = runChart([{ title, series }], this.wording.clock(this.end), "", this.span);
    replaceRunChart(this.figure, chart);
    this.showCountsAt(this.now);
  }
}

function seriesOf(log: Log, { labelOf, items, isHidden, isLog }: Wording): Series[] {
  const { places } = log.catalog;
  const unseen = [...places.keys()].filter((place) => isHidden(place) && places[place]?.kind === "station");
  const inSight = (fold: Fold) =>
    unseen.reduce((count, place) => count - fold.at(place).waiting - fold.at(place).serving, fold.inSystem);
  const series: Series[] = [{ name: "", label: `${capitalised(items)} in the system`, count: inSight }];
  for (const [place, { name, kind, is_unlimited }] of places.entries()) {
    if (isHidden(place)) continue;
    if (kind === "exit") {
      const isTrouble = log.catalog.events.some((type) => type.place === place && type.is_lost);
      series.push({
        name,
        label: `Left at ${labelOf(place)}`,
        isTrouble,
        count: (fold) => fold.at(place).total,
      });
    } else if (kind === "station" && !is_unlimited) {
      series.push({
        name,
        label: `Waiting at ${labelOf(place)}`,
        isTrouble: true,
        count: (fold) => fold.at(place).waiting,
      });
    } else if (kind === "resource") {
      series.push({ name, label: `${labelOf(place)} in use`, count: (fold) => fold.at(place).busy });
    } else if (kind === "level") {
      const label = isLog(place) ? `${labelOf(place)} (${name.replaceAll("_", " ")})` : labelOf(place);
      series.push({ name, label, count: (fold) => fold.at(place).total });
    }
  }
  return series;
}
