/** An item's events as a tree: each copy's follow the fork that made it, one branch after another. */

import type { Log } from "../../log/log.ts";

export interface JourneyStep {
  index: number;
  /** The copy that it happens to, or 0 for the item itself. */
  copy: number;
  /** How many forks its copy lies within. */
  depth: number;
  /** The index of the event that ends its effect, or undefined if none does. */
  end: number | undefined;
}

/** Returns the steps of an item's journey. Taking or freeing a unit is listed with its move. */
export function journeySteps(log: Log, id: number): JourneyStep[] {
  // A start already says that the item has one of its station's servers.
  const indices = log
    .journey(id)
    .filter((index) => log.movesItem(index) || log.place(log.eventType(index).place).kind === "resource");
  const branches = new Map<number, JourneyStep[]>();
  const copiesByFork = new Map<number, number[]>();
  const latest = new Map<number, JourneyStep>();
  let fork = { copies: [] as number[], depth: 0 };
  const copies = copiesOf(log, indices);
  for (const [position, index] of indices.entries()) {
    const copy = copies[position] ?? 0;
    if (copy > 0 && !branches.has(copy)) fork.copies.push(copy);
    const branch = branches.get(copy) ?? [];
    const depth = branch[0]?.depth ?? (copy > 0 ? fork.depth + 1 : 0);
    const step: JourneyStep = { index, copy, depth, end: undefined };
    branch.push(step);
    branches.set(copy, branch);
    if (!log.movesItem(index)) continue;
    const before = latest.get(copy);
    if (before) before.end = index;
    latest.set(copy, step);
    if (log.eventType(index).effect !== "fork") continue;
    fork = { copies: [], depth };
    copiesByFork.set(index, fork.copies);
  }
  const inOrder = (copy: number): JourneyStep[] =>
    (branches.get(copy) ?? []).flatMap((step) => [
      step,
      ...(copiesByFork.get(step.index) ?? []).flatMap(inOrder),
    ]);
  return inOrder(0);
}

/** A log does not say which copy takes or frees a unit. It is the next to move, at that instant. */
function copiesOf(log: Log, indices: number[]): number[] {
  const copies = indices.map((index) => log.copy(index));
  for (let position = indices.length - 2; position >= 0; position--) {
    const [index, next] = [indices[position] as number, indices[position + 1] as number];
    if (!log.movesItem(index) && log.time(index) === log.time(next))
      copies[position] = copies[position + 1] ?? 0;
  }
  return copies;
}
