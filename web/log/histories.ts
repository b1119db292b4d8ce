import type { Log } from "./log.ts";

/** Two engines' last bits can round one time apart. */
const TICK = 1.5e-6;

function histories(log: Log): number[][] {
  const all: number[][] = Array.from({ length: log.items + 1 }, () => []);
  for (let index = 0; index < log.length; index++) all[log.id(index)]?.push(index);
  return all.slice(1);
}

/** How many items have the same events at the same times in both logs. */
export function sameHistories(left: Log, right: Log): number {
  const theirs = histories(right);
  const alike = (ours: number, other = -1) =>
    left.kind(ours).type === right.kind(other).type && Math.abs(left.time(ours) - right.time(other)) < TICK;
  return histories(left).filter(
    (events, item) =>
      events.length === theirs[item]?.length && events.every((it, n) => alike(it, theirs[item]?.[n])),
  ).length;
}
