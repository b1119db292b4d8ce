/** The factory, whose model is implied by a header that has none. */

import { concatBytes } from "@noble/hashes/utils.js";
import { run } from "../engines/typescript-kernel.ts";
import { kernel } from "./kernel.ts";

export const params = {
  arrivalMean: 25,
  codeMean: 45,
  ciTime: 10,
  failP: 0.25,
  agents: 3,
  reviewers: 1,
  reviewMean: 30,
  horizonMin: 20160,
};

/** Returns the bytes of the TypeScript kernel's log. */
export function factoryLog(seed, maxEvents = Infinity) {
  const pieces = [];
  const header = { engine: "ts-kernel", schema: 1, seed, params };
  run(header, (piece) => pieces.push(piece), maxEvents, kernel.program(header));
  return concatBytes(...pieces);
}
