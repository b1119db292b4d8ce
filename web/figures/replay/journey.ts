/** One item's events, each a button that goes there. */

import type { Log } from "../../log/log.ts";
import { isLast } from "../../log/visits.ts";
import { html } from "../../ui/dom.ts";
import { duration } from "../../ui/format.ts";
import { eventText } from "./event-text.ts";
import { type JourneyStep, journeySteps } from "./journey-steps.ts";
import type { Wording } from "./wording.ts";

/** A long loop would otherwise make a list that nobody reads. */
const MOST_ROWS = 200;
/** Deeper forks are not indented further. */
const MOST_INDENTS = 4;

export class Journey {
  private readonly rows: (JourneyStep & { element: HTMLElement })[];

  /** Fills `list`. A press calls `goTo` with the number of events that have happened by then. */
  constructor(
    private readonly list: HTMLElement,
    log: Log,
    id: number,
    wording: Wording,
    goTo: (count: number) => void,
  ) {
    const steps = journeySteps(log, id);
    const clock = wording.clock(log.end);
    const firstTimes = new Map<number, number>();
    list.dataset.title = `The journey of ${wording.item} ${wording.idOf(id)}`;
    const times = steps.slice(0, MOST_ROWS).map(({ index }) => clock.text(log.time(index)));
    this.rows = steps.slice(0, MOST_ROWS).map((step, row) => {
      const { index, copy, depth } = step;
      const opensBranch = !firstTimes.has(copy);
      if (opensBranch) firstTimes.set(copy, log.time(index));
      const words = html("span", {}, eventText(log, index, wording));
      if (copy > 0 && opensBranch) words.prepend(html("b", {}, `Copy ${copy}`), " ");
      const button = html(
        "button",
        { type: "button" },
        html("time", {}, withoutRepeatedDay(times[row] ?? "", times[row - 1] ?? "")),
        words,
        html("small", {}, timeSpent(log, step, firstTimes.get(copy) ?? 0)),
      );
      button.onclick = () => goTo(index + 1);
      const element = html("li", {}, button);
      element.classList.toggle("in-branch", copy > 0);
      element.classList.toggle("opens-branch", copy > 0 && opensBranch);
      element.classList.toggle("of-units", !log.movesItem(index));
      if (copy > 0) element.style.setProperty("--depth", String(Math.min(depth, MOST_INDENTS) - 1));
      // Only a row that lasts can be where the item is, and its last row stays marked once it has left.
      const lasts = log.movesItem(index) && (copy === 0 || !isLast(log.eventType(index).effect));
      return { ...step, end: lasts ? step.end : index + 1, element };
    });
    list.replaceChildren(...this.rows.map(({ element }) => element));
    if (steps.length > MOST_ROWS) list.append(html("li", {}, `and ${steps.length - MOST_ROWS} more`));
  }

  /** Marks the rows that the item and each of its copies have reached after `count` events. */
  markCurrent(count: number): void {
    let reached: HTMLElement | undefined;
    for (const { index, end = Infinity, element } of this.rows) {
      const isCurrent = index < count && count <= end;
      if (isCurrent && !element.ariaCurrent) reached = element;
      element.ariaCurrent = isCurrent ? "step" : null;
    }
    if (!reached) return;
    // Only the list scrolls, and never the page.
    const [row, frame] = [reached.getBoundingClientRect(), this.list.getBoundingClientRect()];
    if (row.top < frame.top || row.bottom > frame.bottom)
      this.list.scrollBy(0, row.top - frame.top - frame.height / 2);
  }
}

function withoutRepeatedDay(time: string, before: string): string {
  const [day, ofDay] = time.split(", ");
  return ofDay && before.startsWith(`${day}, `) ? ofDay : time;
}

/** Returns how long one step lasts or, if it ends an item or a copy, the time `since` that began. */
function timeSpent(log: Log, { index, copy, end }: JourneyStep, since: number): string {
  const { time_unit } = log.catalog;
  const { t, effect } = log.event(index);
  if (!log.movesItem(index)) return "";
  if (isLast(effect) && effect !== "release") {
    return `${duration(t - since, time_unit)} in ${copy > 0 ? "this branch" : "all"}`;
  }
  if (end === undefined) return `${duration(log.end - t, time_unit)} when the run ends`;
  return log.time(end) === t ? "" : duration(log.time(end) - t, time_unit);
}
