import { MAX_SEED, parseSeed } from "../log/seed.ts";
import { decimal } from "./format.ts";

/**
 * Returns the seed in a box. If it holds none, this returns undefined and the browser says so beside the box.
 */
export function readSeed(box: HTMLInputElement): number | undefined {
  const seed = parseSeed(box.value);
  box.setCustomValidity(seed === undefined ? `A seed is a whole number from 0 to ${decimal(MAX_SEED)}.` : "");
  box.reportValidity();
  return seed;
}
