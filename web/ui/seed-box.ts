import { MAX_SEED, parseSeed } from "../log/header.ts";
import { decimal } from "./format.ts";

/** The seed in a box. If it is not one, the browser says so beside the box. */
export function readSeed(box: HTMLInputElement): number | undefined {
  const seed = parseSeed(box.value);
  box.setCustomValidity(seed === undefined ? `A seed is a whole number from 0 to ${decimal(MAX_SEED)}.` : "");
  box.reportValidity();
  return seed;
}
