/** One item's events, each a button that goes there. */

import type { Log } from "../../log/log.ts";
import { html } from "../../ui/dom.ts";
import { clockText, duration } from "../../ui/format.ts";
import { eventText } from "./event-text.ts";

/** A long loop would otherwise make a list that nobody reads. */
const MOST_ROWS = 200;

export class Journey {
  private readonly rows: { index: number; element: HTMLElement }[];

  /** Fills `list`. A press calls `goTo` with the number of events that have happened by then. */
  constructor(
    list: HTMLElement,
    log: Log,
    id: number,
    labelOf: (place: number) => string,
    goTo: (count: number) => void,
  ) {
    const { time_unit, horizon } = log.catalog;
    const indices = log.journey(id);
    this.rows = indices.slice(0, MOST_ROWS).map((index, step) => {
      const button = html(
        "button",
        { type: "button" },
        html("time", {}, clockText(log.time(index), time_unit, horizon)),
        html("span", {}, eventText(log.event(index), labelOf)),
        html("small", {}, timeSpent(log, indices, step)),
      );
      button.onclick = () => goTo(index + 1);
      return { index, element: html("li", {}, button) };
    });
    list.replaceChildren(...this.rows.map(({ element }) => element));
    if (indices.length > MOST_ROWS) list.append(html("li", {}, `and ${indices.length - MOST_ROWS} more`));
  }

  /** Marks the row that the item has reached after `count` events. */
  markCurrent(count: number): void {
    const current = this.rows.findLast(({ index }) => index < count);
    for (const row of this.rows) row.element.ariaCurrent = row === current ? "step" : null;
  }
}

/** Returns how long one step of a journey lasts or, if the item leaves by it, how long they all did. */
function timeSpent(log: Log, indices: number[], step: number): string {
  const { time_unit, horizon } = log.catalog;
  const { t, effect } = log.event(indices[step] as number);
  const next = indices[step + 1];
  if (effect === "exit") return `${duration(t - log.time(indices[0] as number), time_unit)} in all`;
  if (next === undefined) return `${duration(horizon - t, time_unit)} when the run ends`;
  return log.time(next) === t ? "" : duration(log.time(next) - t, time_unit);
}
