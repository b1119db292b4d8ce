/** Comparing two logs item by item, as common random numbers allow. */

import type { Log } from "./log.ts";

/** Two engines' last bits can round one time a tick apart. */
const TOLERANCE = 1.5e-6;

/** Returns how many items have the same events at the same times in both logs. */
export function countSameHistories(left: Log, right: Log): number {
  const rightHistories = historiesOf(right);
  const isSameEvent = (leftIndex: number, rightIndex: number) =>
    left.eventType(leftIndex).name === right.eventType(rightIndex).name &&
    left.copy(leftIndex) === right.copy(rightIndex) &&
    Math.abs(left.time(leftIndex) - right.time(rightIndex)) < TOLERANCE;
  const isSameHistory = (history: number[], item: number) => {
    const other = rightHistories[item];
    if (other?.length !== history.length) return false;
    return history.every((index, step) => isSameEvent(index, other[step] as number));
  };
  return historiesOf(left).filter(isSameHistory).length;
}

/** Returns the indices of each item's events. */
function historiesOf(log: Log): number[][] {
  const histories: number[][] = Array.from({ length: log.itemCount }, () => []);
  for (let index = 0; index < log.length; index++) histories[log.item(index) - 1]?.push(index);
  return histories;
}
