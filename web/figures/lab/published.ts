/** The items that `publish` actions have made, and what has become of them. */

import type { Log } from "../../log/log.ts";
import { isLast } from "../../log/visits.ts";
import { decimal } from "../../ui/format.ts";
import type { Wording } from "../replay/wording.ts";

export class Published {
  readonly ids: ReadonlySet<number>;
  /** The indices of the events that move them. */
  private readonly moves: number[] = [];
  /** The latest move of each of their visits, of the first `applied` moves. */
  private readonly latest = new Map<number, number>();
  private readonly born = new Set<number>();
  private applied = 0;
  private text = "";

  constructor(
    private readonly log: Log,
    private readonly wording: Wording,
  ) {
    this.ids = publishedIds(log);
    for (let index = 0; this.ids.size > 0 && index < log.length; index++) {
      if (this.ids.has(log.item(index)) && log.movesItem(index)) this.moves.push(index);
    }
  }

  /** Returns where they are after `count` events, or "" if none has been published by then. */
  tally(count: number): string {
    const before = this.applied;
    if ((this.moves[before - 1] ?? -1) >= count) {
      this.applied = 0;
      this.latest.clear();
      this.born.clear();
    }
    for (
      let move = this.moves[this.applied];
      move !== undefined && move < count;
      move = this.moves[++this.applied]
    ) {
      this.latest.set(this.log.visit(move), move);
      this.born.add(this.log.item(move));
    }
    if (this.applied !== before) this.text = this.sentence();
    return this.text;
  }

  private sentence(): string {
    const { log, wording, born } = this;
    const counts = new Map<string, number>();
    let hasCopies = false;
    for (const move of this.latest.values()) {
      const { effect, place, copy } = log.event(move);
      // An item that has forked is told by its copies.
      if (effect === "fork" || effect === "merge" || effect === "finish") continue;
      hasCopies ||= copy > 0;
      const words = `${isLast(effect) ? "ended at" : "now at"} ${wording.labelOf(place)}`;
      counts.set(words, (counts.get(words) ?? 0) + 1);
    }
    const parts = [...counts]
      .sort((a, b) => b[1] - a[1])
      .map(([words, count]) => `${decimal(count)} ${words}`);
    const sent = `${decimal(born.size)} ${born.size === 1 ? wording.item : wording.items} sent by hand`;
    return born.size === 0
      ? ""
      : `${sent}${hasCopies ? ", with each copy counted" : ""}: ${parts.join("; ")}.`;
  }
}

/** An action comes after every event of its instant, so its items are the last to come from its source then. */
function publishedIds(log: Log): Set<number> {
  const ids = new Set<number>();
  for (const { action, args, at } of [...(log.header.actions ?? [])].reverse()) {
    if (action !== "publish") continue;
    const source = log.catalog.places.findIndex(({ name }) => name === args[0]);
    const wanted = ids.size + Number(args[1]);
    for (
      let index = log.countAt(at) - 1;
      index >= 0 && log.time(index) === at && ids.size < wanted;
      index--
    ) {
      if (log.movesItem(index) && log.event(index).from === source) ids.add(log.item(index));
    }
  }
  return ids;
}
