/** Queue lengths over the whole run, under the scrubber. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { html, part, svg, write } from "../../ui/dom.ts";
import { decimal } from "../../ui/format.ts";

const SAMPLES = 400;
const COLOURS = 6;

export function drawQueues(figure: HTMLElement, log: Log, label: (place: number) => string): void {
  const { places, horizon } = log.model;
  const of = (kind: string) =>
    [...places.keys()].filter((at) => places[at]?.kind === kind && places[at].servers < Infinity);
  const charted = of("station").length > 0 || of("level").length === 0 ? "station" : "level";
  const limited = of(charted);
  const fold = new Fold(log);
  const samples = Array.from({ length: SAMPLES + 1 }, (_, step) => {
    fold.seek(log.countAt((horizon * step) / SAMPLES));
    return limited.map((place) => (charted === "level" ? fold.at(place).total : fold.at(place).waiting));
  });
  const top = Math.max(1, ...samples.map((sizes) => Math.max(...sizes)));
  const lines = limited.map((_, series) => {
    const points = samples.map(
      (sizes, step) => `${step},${(100 - ((sizes[series] ?? 0) / top) * 100).toFixed(1)}`,
    );
    return svg("polyline", { class: `line series-${series % COLOURS}`, points: points.join(" ") });
  });
  const chart = part<SVGSVGElement>(figure, "queues");
  chart.setAttribute("viewBox", `0 0 ${SAMPLES} 100`);
  chart.replaceChildren(...lines);
  write(part(figure, "queue-top"), `${charted === "level" ? "Levels" : "Queues"}, 0 to ${decimal(top)}`);
  part(figure, "queue-key").replaceChildren(
    ...limited.map((place, series) => html("li", { class: `series-${series % COLOURS}` }, label(place))),
  );
}
