/** One item's events, each a button that goes there. */

import type { Log, LogEvent } from "../../log/log.ts";
import { html } from "../../ui/dom.ts";
import { amount, clockText, duration } from "../../ui/format.ts";

/** A long loop would otherwise make a list that nobody reads. */
const MOST_STEPS = 200;

const VERBS = {
  queue: "joins the queue at",
  requeue: "is put back at the head of the queue at",
  serve: "starts at",
  hold: "is blocked at",
  release: "is done at",
  exit: "leaves at",
};
const REASONS = {
  full: "finds no room at",
  timeout: "tires of waiting at",
  gave_up: "has no more tries at",
  interrupted: "loses its server at",
  unbound: "finds its route unbound at",
};

/** What an event did. For an item's, the words follow "item 7". */
export function describe(
  { effect, place, detour, value }: LogEvent,
  label: (place: number) => string,
): string {
  if (effect === "capacity") return `${label(place)} now has ${value} ${value === 1 ? "server" : "servers"}`;
  if (effect === "level") return `${label(place)} now holds ${amount(value ?? 0)}`;
  if (effect === "release" && detour) return `${REASONS[detour.why]} ${label(place)}`;
  const reason = detour ? `${REASONS[detour.why]} ${label(detour.at)} and ` : "";
  return `${reason}${VERBS[effect]} ${label(place)}`;
}

export class Journey {
  private readonly steps: { index: number; row: HTMLElement }[];

  constructor(
    list: HTMLElement,
    log: Log,
    id: number,
    label: (place: number) => string,
    goTo: (count: number) => void,
  ) {
    const { unit, horizon } = log.model;
    const indices = log.journey(id);
    this.steps = indices.slice(0, MOST_STEPS).map((index, step) => {
      const event = log.event(index);
      const next = indices[step + 1];
      const spent = duration((next === undefined ? horizon : log.time(next)) - event.t, unit);
      let note = next === undefined ? `${spent} when the run ends` : spent;
      if (event.effect === "exit") note = `${duration(event.t - log.time(indices[0] ?? 0), unit)} in all`;
      const button = html(
        "button",
        { type: "button" },
        html("time", {}, clockText(event.t, unit, horizon)),
        html("span", {}, describe(event, label)),
        html("small", {}, next !== undefined && log.time(next) === event.t ? "" : note),
      );
      button.onclick = () => goTo(index + 1);
      return { index, row: html("li", {}, button) };
    });
    const more = indices.length - this.steps.length;
    list.replaceChildren(
      ...this.steps.map(({ row }) => row),
      ...(more ? [html("li", {}, `and ${more} more`)] : []),
    );
  }

  /** Mark the step that the item has reached after `count` events. */
  mark(count: number): void {
    const current = this.steps.findLast(({ index }) => index < count);
    for (const step of this.steps) step.row.ariaCurrent = step === current ? "step" : null;
  }
}
