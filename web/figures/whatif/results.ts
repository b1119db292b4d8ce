/** What a what-if has found, in words and in its small charts. */

import type { ClosedForm, Estimate, TimeUnit } from "../../generated/kernel-types.ts";
import type { MetricColumn, ModelInfo, WhatIfOptions } from "../../generated/page-types.ts";
import type { Comparison } from "../../producers.ts";
import { html, part, svg, write } from "../../ui/dom.ts";
import { estimateText, unitFor } from "../../ui/estimate-text.ts";
import { decimal, rate } from "../../ui/format.ts";
import { addReadout } from "../../ui/readout.ts";
import { ticks } from "../replay/run-chart.ts";

export const BASELINE = "As it stands";
export const SCENARIO = "With your change";
/** Above this share of unfinished items, the reader is warned. */
const MANY_UNFINISHED = 0.05;
/** A change of under this share of the baseline is barely one. */
const SLIGHT = 0.02;
const PERIODS: Record<TimeUnit, string> = { s: "a second", min: "a minute", h: "an hour", day: "a day" };

/** Draws each metric before and after, as `templates/figures/charts.html` does for a comparison. */
export function showDifferences(
  figure: HTMLElement,
  options: WhatIfOptions,
  comparison: Comparison,
  timeUnit: TimeUnit,
  isBaseline: boolean,
): void {
  const earlier = figure.querySelectorAll('[data-part="metric"]');
  for (const [index, metric] of options.metrics.entries()) {
    const [before, after, difference] = [comparison.baseline, comparison.scenario, comparison.difference].map(
      (estimates) => estimates[metric.column],
    ) as [Estimate, Estimate, Estimate];
    const axis = valueAxis(metric, [before, after], timeUnit);
    const row = (name: string, estimate: Estimate, judged: string, ...change: (Node | string)[]) => {
      const { mean, interval } = estimateText(metric.kind, estimate, timeUnit);
      return html(
        "tr",
        { "data-judgement": judged },
        html("th", { scope: "row" }, name),
        html("td", { class: "value" }, mean),
        html(
          "td",
          { class: "length" },
          bar(estimate, axis.at, metric.goal),
          html("span", { class: "unseen" }, interval),
        ),
        html("td", { class: "change" }, ...change),
      );
    };
    const change = estimateText(metric.kind, difference, timeUnit, { signed: true });
    const pairs = difference.n < options.design.replications ? `, from ${difference.n} pairs` : "";
    const judged = judgement(metric, difference, before);
    const verdict = [
      html("span", { class: "judgement", "data-part": "judgement" }, judged),
      " ",
      html("b", { "data-part": "mean" }, change.mean),
      " ",
      html("small", { "data-part": "interval" }, change.interval + pairs),
    ];
    const rows = [
      row(BASELINE, before, "baseline"),
      isBaseline
        ? row(SCENARIO, after, "untried", html("small", {}, "Move a slider"))
        : row(SCENARIO, after, judged, ...verdict),
    ];
    const headings = ["Setting", "Mean", "95% interval", "Change"].map((name) =>
      html("th", { scope: "col" }, name),
    );
    const table = html(
      "table",
      {},
      html(
        "caption",
        { class: "chart-title" },
        metric.label,
        ...(metric.goal
          ? [html("small", {}, `Target, ${Number((metric.goal * 100).toPrecision(12))}%`)]
          : []),
      ),
      html("thead", { class: "unseen" }, html("tr", {}, ...headings)),
      html("tbody", {}, ...rows),
    );
    const roles = { tabindex: 0, role: "group", "aria-label": metric.label };
    const chart = html(
      "div",
      { class: "bars", "data-chart": "", "data-part": "metric", ...roles },
      table,
      ticks(axis.ticks),
    );
    addReadout(chart);
    earlier[index]?.replaceWith(chart);
  }
}

/** Returns whether a change is good. It is clear only if its interval leaves out zero. */
function judgement({ better }: MetricColumn, { mean, low, high }: Estimate, baseline: Estimate): string {
  if (low === null || high === null || (low <= 0 && high >= 0))
    return low === 0 && high === 0 ? "no change" : "no clear change";
  const direction = low > 0 ? "higher" : "lower";
  const judged = direction === better ? "better" : "worse";
  const word = better === null ? direction : judged;
  return Math.abs(mean ?? 0) < SLIGHT * Math.abs(baseline.mean ?? 0) ? `barely ${word}` : word;
}

/** Returns an axis from zero that holds some estimates, with ticks that are round in the unit that they are in. */
function valueAxis({ kind, goal }: MetricColumn, estimates: Estimate[], timeUnit: TimeUnit) {
  const values = [0, goal ?? 0, ...estimates.flatMap(({ mean, high }) => [mean ?? 0, high ?? 0])];
  const [factor, unit] = unitFor(kind, Math.max(...values.map(Math.abs)), timeUnit);
  const [least, most] = [Math.min(...values) * factor, Math.max(...values) * factor];
  const rough = (most - least || 1) / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough * (1 - 1e-9)) ?? 10);
  const first = Math.floor(least / step + 1e-9);
  const count = Math.max(1, Math.ceil(most / step - 1e-9) - first);
  const tick = (index: number): [number, string] => {
    const value = (first + index) * step;
    return [
      (index / count) * 100,
      value === 0 ? "0" : decimal(value, Math.max(0, -Math.floor(Math.log10(step)))) + unit,
    ];
  };
  return {
    at: (value: number) => Math.max(0, (((value * factor) / step - first) / count) * 100),
    ticks: Array.from({ length: count + 1 }, (_, index) => tick(index)),
  };
}

function bar({ mean, low, high }: Estimate, at: (value: number) => number, goal: number | null): SVGElement {
  const [zero, end] = [at(0), at(mean ?? 0)];
  return svg(
    "svg",
    { height: 14, "aria-hidden": "true" },
    svg("rect", { x: `${Math.min(zero, end)}%`, width: `${Math.abs(end - zero)}%`, height: 14, rx: 3 }),
    svg("line", {
      class: "interval",
      x1: `${at(low ?? mean ?? 0)}%`,
      x2: `${at(high ?? mean ?? 0)}%`,
      y1: 7,
      y2: 7,
    }),
    ...(goal
      ? [svg("line", { class: "ceiling", x1: `${at(goal)}%`, x2: `${at(goal)}%`, y1: -4, y2: 18 })]
      : []),
  );
}

/** Says what the closed form gives for the scenario, and why its times may mislead. */
export function showSummary(
  figure: HTMLElement,
  options: WhatIfOptions,
  closedForm: ClosedForm,
  { baseline, scenario }: Comparison,
  { look, words }: ModelInfo,
): void {
  const [, items] = words.item;
  const sentences = closedFormSentences(closedForm, look.labels);
  const mean = (column: number | null) => scenario[column ?? -1]?.mean ?? 0;
  const deadlocked = Math.round(mean(options.deadlockedColumn) * options.design.replications);
  if (deadlocked > 0) {
    sentences.push(
      `${decimal(deadlocked)} of the runs end in deadlock, with ${items} that can never move again.`,
    );
  }
  const [before, after] = [baseline, scenario].map((estimates) => manyUnfinished(options, estimates));
  if (after) sentences.push(`${unfinishedText(after, words.item)}, and the times leave them out.`);
  if (before && before !== after)
    sentences.push(
      `As it stands, ${unfinishedText(before, words.item).replace("A", "a")}, so its times are too low.`,
    );
  write(part(figure, "summary"), sentences.join(" "));
}

function unfinishedText(mean: number, [item, items]: string[]): string {
  const count = Math.max(1, Math.round(mean));
  return `A run leaves about ${decimal(count)} ${count === 1 ? item : items} unfinished`;
}

/** Returns how many items a run leaves unfinished, or 0 if they are too few to matter. */
function manyUnfinished(options: WhatIfOptions, estimates: Estimate[]): number {
  const mean = (column: number | null) => estimates[column ?? -1]?.mean ?? 0;
  const unfinished = mean(options.unfinishedColumn);
  return unfinished >
    MANY_UNFINISHED * options.endedColumns.reduce((sum, column) => sum + mean(column), unfinished)
    ? unfinished
    : 0;
}

/** Returns nothing when the closed form does not apply. */
function closedFormSentences(
  { throughput, arrivals, per, bottleneck, stations, resources }: ClosedForm,
  labels: Record<string, string | undefined>,
): string[] {
  if (throughput === null || arrivals === null) return [];
  const names = bottleneck.map((name) => labels[name]).join(" and ");
  const isTie = bottleneck.length > 1;
  const holdsBack = Object.values({ ...stations, ...resources }).some((flow) => flow.unstable);
  const limit = holdsBack
    ? `The bottleneck is ${isTie ? "a tie: " : ""}${names}.`
    : `Nothing is held back, and the busiest ${isTie ? "are" : "is"} ${names}.`;
  const sentences = [
    `On paper it gets through ${rate(throughput, 1)} ${PERIODS[per]}, of ${rate(arrivals, 1)} arriving.`,
    bottleneck.length === 0 ? "No station limits the flow." : limit,
  ];
  for (const [kind, flows] of Object.entries({ station: stations, resource: resources })) {
    if (Object.values(flows).some((flow) => flow.unstable)) {
      sentences.push(`A ${kind} is overloaded, so the times depend on how long the run is.`);
    }
  }
  return sentences;
}
