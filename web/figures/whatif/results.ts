/** What a what-if has found, in words and in its small charts. */

import type { ClosedForm, Estimate, TimeUnit } from "../../generated/kernel-types.ts";
import type { WhatIfOptions } from "../../generated/page-types.ts";
import type { Comparison } from "../../producers.ts";
import { assign, part, write } from "../../ui/dom.ts";
import { estimateText } from "../../ui/estimate-text.ts";
import { decimal, rate } from "../../ui/format.ts";

/** Above this share of unfinished items, the reader is warned. */
const MANY_UNFINISHED = 0.05;
const PERIODS: Record<TimeUnit, string> = { s: "a second", min: "a minute", h: "an hour", day: "a day" };

/** Fills the row of each metric. */
export function showDifferences(
  figure: HTMLElement,
  options: WhatIfOptions,
  comparison: Comparison,
  isBaseline: boolean,
): void {
  const rows = figure.querySelectorAll('[data-part="metric"]');
  for (const [index, { name, column }] of options.metrics.entries()) {
    const row = rows[index];
    const baseline = comparison.baseline[column];
    const scenario = comparison.scenario[column];
    const difference = comparison.difference[column];
    if (!row || !baseline || !scenario || !difference) continue;
    const before = estimateText(name, baseline);
    const after = isBaseline ? `as it stands (${before.interval})` : `→ ${estimateText(name, scenario).mean}`;
    const change = estimateText(name, difference, { signed: true });
    const pairs = difference.n < options.design.replications ? `, from ${difference.n} pairs` : "";
    write(part(row, "means"), `${before.mean} ${after}`);
    write(part(row, "mean"), change.mean);
    write(part(row, "interval"), isBaseline ? "no change" : change.interval + pairs);
    drawInterval(row, baseline, difference);
  }
}

/** The scale is the baseline's own size, so that a trifling change looks trifling. */
function drawInterval(row: Element, baseline: Estimate, { mean, low, high }: Estimate): void {
  const scale = Math.max(...[baseline.mean, low, high].map((value) => Math.abs(value ?? 0))) || 1;
  const x = (value: number | null) => `${50 + ((value ?? 0) / scale) * 46}%`;
  assign(part(row, "reach"), { x2: x(mean) });
  assign(part(row, "range"), { x1: x(low), x2: x(high) });
  assign(part(row, "point"), { cx: x(mean) });
}

/** Says what the closed form gives for the scenario, and why its times may mislead. */
export function showSummary(
  figure: HTMLElement,
  options: WhatIfOptions,
  closedForm: ClosedForm,
  scenario: Estimate[],
  labels: Record<string, string>,
): void {
  const sentences = closedFormSentences(closedForm, labels);
  const mean = (column: number | null) => scenario[column ?? -1]?.mean ?? 0;
  const deadlocked = Math.round(mean(options.deadlockedColumn) * options.design.replications);
  if (deadlocked > 0) {
    sentences.push(
      `${decimal(deadlocked)} of the runs end in deadlock, with items that can never move again.`,
    );
  }
  const unfinished = mean(options.unfinishedColumn);
  if (unfinished > MANY_UNFINISHED * (unfinished + mean(options.completedColumn))) {
    sentences.push(`${decimal(unfinished, 1)} items a run are unfinished, and the times leave them out.`);
  }
  write(part(figure, "summary"), sentences.join(" "));
}

/** Returns nothing when the closed form does not apply. */
function closedFormSentences(
  { throughput, arrivals, per, bottleneck, stations, resources }: ClosedForm,
  labels: Record<string, string>,
): string[] {
  if (throughput === null || arrivals === null) return [];
  const names = bottleneck.map((name) => labels[name]).join(" and ");
  const sentences = [
    `The closed form gives ${rate(throughput, 1)} ${PERIODS[per]}, of ${rate(arrivals, 1)} arriving.`,
    bottleneck.length === 0
      ? "No station limits the flow."
      : `The bottleneck is ${bottleneck.length > 1 ? "a tie: " : ""}${names}.`,
  ];
  for (const [kind, flows] of Object.entries({ station: stations, resource: resources })) {
    if (Object.values(flows).some((flow) => flow.unstable)) {
      sentences.push(`A ${kind} is overloaded, so the times depend on the horizon.`);
    }
  }
  return sentences;
}
