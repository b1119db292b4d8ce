/** The TypeScript kernel's random stream, and its draws. */

import type { Distribution } from "./plan.ts";

/** mulberry32 (Tommy Ettinger, public domain), with the seed as its state. Draws are in [0, 1). */
export function mulberry32(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function sampler({ kind, args }: Distribution, uniform: () => number): () => number {
  const [a = 0] = args;
  switch (kind) {
    case "fixed":
      return () => a;
    case "exponential":
      return () => -a * Math.log(1 - uniform());
    default:
      throw new Error(`unknown distribution "${kind}"`);
  }
}
