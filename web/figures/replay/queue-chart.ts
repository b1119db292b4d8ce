/** The longest queues over a whole run, under a replayer's scrubber. `figures/run_chart.py` draws its still. */

import { counterIndex, spareCounterIndex } from "../../log/columns.ts";
import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { optionalPart } from "../../ui/dom.ts";
import { capitalised } from "../../ui/format.ts";
import { replaceRunChart, runChart, type Strip, sampleRun } from "./run-chart.ts";
import type { Wording } from "./wording.ts";

/** Of the queues, and of the levels. */
const MOST_STRIPS = 3;

export interface SampledPlace {
  place: number;
  values: number[];
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Returns, for each station in turn, how many wait there from the start to `end`. */
export function sampleQueues(log: Log, end: number): SampledPlace[] {
  return samplePlaces(log, end, "station", "waiting");
}

/** Draws a strip for each of the longest queues, all on one scale, and for each of the first levels. */
export function drawQueueChart(figure: HTMLElement, log: Log, wording: Wording): void {
  const waited = timeWaited(log);
  const used = sampleQueues(log, log.end).filter(
    ({ place, values }) => waited(place) || values.some(Boolean),
  );
  const queues = used.sort((a, b) => waited(b.place) - waited(a.place)).slice(0, MOST_STRIPS);
  const highest = Math.max(1, ...queues.flatMap(({ values }) => values));
  const strips = queues.map(
    ({ place, values }): Strip => ({
      title: `Queue at ${wording.labelOf(place)}`,
      series: [{ className: "waiting", values }],
      highest,
    }),
  );
  for (const { place, values } of samplePlaces(log, log.end, "level", "total").slice(0, MOST_STRIPS)) {
    strips.push({ title: wording.labelOf(place), series: [{ className: "amount", values }] });
  }
  if (strips.length === 0) {
    const stations = samplePlaces(log, log.end, "station", "serving");
    const values = (stations[0]?.values ?? []).map((_, step) =>
      sum(stations.map(({ values }) => values[step] ?? 0)),
    );
    strips.push({
      title: `Nothing waits. ${capitalised(wording.items)} in service`,
      series: [{ className: "amount", values }],
    });
  }
  const note = used.length > queues.length ? `The ${queues.length} longest of ${used.length} queues` : "";
  replaceRunChart(figure, runChart(strips, wording.clock(log.end), note));
  optionalPart(figure, "queue-key")?.remove();
}

/** Returns, for any station, the millionths of a unit spent waiting there. Samples can miss short queues. */
function timeWaited({ catalog, columns, end }: Log): (place: number) => number {
  const { times, raises, lowers } = columns;
  const areas = new Float64Array(spareCounterIndex(catalog) + 1);
  for (let index = 0; index < times.length; index++) {
    const rest = end - (times[index] as number);
    const raised = raises[index] as number;
    const lowered = lowers[index] as number;
    areas[raised] = (areas[raised] as number) + rest;
    areas[lowered] = (areas[lowered] as number) - rest;
  }
  return (place) => Math.round((areas[counterIndex(place, "waiting")] ?? 0) * 1e6);
}

function samplePlaces(
  log: Log,
  end: number,
  kind: string,
  count: "waiting" | "serving" | "total",
): SampledPlace[] {
  const places = [...log.catalog.places.keys()].filter((place) => log.place(place).kind === kind);
  if (places.length === 0) return [];
  const fold = new Fold(log);
  const samples = sampleRun(fold, end, () => places.map((place) => fold.at(place)[count]));
  return places.map((place, index) => ({ place, values: samples.map((sample) => sample[index] ?? 0) }));
}
