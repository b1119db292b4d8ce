/** Queue lengths over the whole run, under a replayer's scrubber. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { html, part, write } from "../../ui/dom.ts";
import { amount, decimal } from "../../ui/format.ts";
import { drawLines, type Line, sampleRun } from "./run-chart.ts";

/** How many colours the stylesheet has for telling lines apart. */
const COLOURS = 6;

/**
 * Draws a line for each station at which items can wait, and for each variable on a scale of its own. In a
 * traced or imported log the levels stand in for the queues, if there are none.
 */
export function drawQueueChart(figure: HTMLElement, log: Log, labelOf: (place: number) => string): void {
  const everyPlace = [...log.catalog.places.keys()];
  const stations = everyPlace.filter(
    (place) => log.place(place).kind === "station" && !log.place(place).is_unlimited,
  );
  const levels = everyPlace.filter((place) => log.place(place).kind === "level");
  const showsLevels = stations.length === 0 && levels.length > 0;
  const variables = log.catalog.is_recorded ? [] : levels;
  const charted = showsLevels ? levels : [...stations, ...variables];
  const fold = new Fold(log);
  const samples = sampleRun(fold, log.end, () =>
    charted.map((place) => fold.at(place)[levels.includes(place) ? "total" : "waiting"]),
  );
  const lines = charted.map((place, series): Line & { label: string } => {
    const className = `series-${series % COLOURS}`;
    const values = samples.map((sample) => sample[series] ?? 0);
    if (!variables.includes(place)) return { label: labelOf(place), className, values };
    const range = log.rangeOf(place);
    const label = `${labelOf(place)}, ${range.map(amount).join(" to ")}`;
    return { label, className: `${className} variable`, values, range };
  });
  const [, top] = drawLines(figure, lines);
  const scale = `${showsLevels ? "Levels" : "Queues"}, 0 to ${decimal(top)}`;
  write(part(figure, "queue-top"), showsLevels && variables.length > 0 ? "" : scale);
  const keys = lines.map(({ className, label }) => html("li", { class: className }, label));
  part(figure, "queue-key").replaceChildren(...keys);
}
