import { concatBytes } from "@noble/hashes/utils.js";
import { run } from "../engines/typescript-kernel.ts";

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

export function factoryLog(seed, changes = {}) {
  const pieces = [];
  const header = { engine: "ts-kernel", schema: 1, seed, params: { ...params, ...changes } };
  run(header, (piece) => pieces.push(piece), Infinity);
  return concatBytes(...pieces);
}
