/** Queue lengths over the whole run, under a replayer's scrubber. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { html, part, write } from "../../ui/dom.ts";
import { decimal } from "../../ui/format.ts";
import { drawLines, sampleRun } from "./run-chart.ts";

/** How many colours the stylesheet has for telling lines apart. */
const COLOURS = 6;

/** Draws a line for each station at which items can wait. If there is none, the levels stand in. */
export function drawQueueChart(figure: HTMLElement, log: Log, labelOf: (place: number) => string): void {
  const everyPlace = [...log.catalog.places.keys()];
  const stations = everyPlace.filter(
    (place) => log.place(place).kind === "station" && !log.place(place).is_unlimited,
  );
  const levels = everyPlace.filter((place) => log.place(place).kind === "level");
  const showsLevels = stations.length === 0 && levels.length > 0;
  const charted = showsLevels ? levels : stations;
  const fold = new Fold(log);
  const samples = sampleRun(fold, () =>
    charted.map((place) => fold.at(place)[showsLevels ? "total" : "waiting"]),
  );
  const lines = charted.map((place, series) => ({
    label: labelOf(place),
    className: `series-${series % COLOURS}`,
    values: samples.map((sample) => sample[series] ?? 0),
  }));
  const top = drawLines(figure, lines);
  write(part(figure, "queue-top"), `${showsLevels ? "Levels" : "Queues"}, 0 to ${decimal(top)}`);
  const keys = lines.map(({ className, label }) => html("li", { class: className }, label));
  part(figure, "queue-key").replaceChildren(...keys);
}
