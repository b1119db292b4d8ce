/** The TypeScript kernel's random stream, and its draws. */

import { exp, ln } from "./maths.ts";
import { type Distribution, notNegative, shapeAndScale } from "./plan.ts";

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

/** The same methods as the Rust kernel's, draw for draw. */
export function sampler({ kind, args }: Distribution, u: () => number): () => number {
  const [a = 0, b = 0, c = 0] = args;
  switch (kind) {
    case "fixed":
      return () => a;
    case "exponential":
      return () => -a * ln(1 - u());
    case "uniform":
      return () => a + (b - a) * u();
    case "triangular":
      return () => triangular(a, b, c, u());
    case "normal":
      return notNegative(() => a + b * standardNormal(u));
    case "lognormal": {
      const variance = ln(1 + (b / a) * (b / a));
      return () => exp(ln(a) - variance / 2 + Math.sqrt(variance) * standardNormal(u));
    }
    case "gamma": {
      const [shape, scale] = shapeAndScale(a, b);
      if (shape < 1) return () => gamma(shape + 1, u) * exp(ln(1 - u()) / shape) * scale;
      return () => gamma(shape, u) * scale;
    }
    case "weibull":
      return () => b * exp(ln(-ln(1 - u())) / a);
    case "empirical":
      return () => args[Math.floor(u() * args.length)] ?? 0;
    default:
      throw new Error(`unknown distribution "${kind}"`);
  }
}

function triangular(low: number, mode: number, high: number, u: number): number {
  const span = high - low;
  if (u * span < mode - low) return low + Math.sqrt(u * span * (mode - low));
  return Math.max(low, high - Math.sqrt((1 - u) * span * (high - mode)));
}

/** Marsaglia's polar method, keeping one of its pair. */
function standardNormal(u: () => number): number {
  for (;;) {
    const [x, y] = [2 * u() - 1, 2 * u() - 1];
    const s = x * x + y * y;
    if (s > 0 && s < 1) return x * Math.sqrt((-2 * ln(s)) / s);
  }
}

/** Marsaglia and Tsang's method, for a shape of at least 1. */
function gamma(shape: number, u: () => number): number {
  const d = shape - 1 / 3;
  for (;;) {
    const z = standardNormal(u);
    const root = 1 + z / Math.sqrt(9 * d);
    const v = root * root * root;
    if (v > 0 && ln(1 - u()) < (z * z) / 2 + d * (1 - v + ln(v))) return d * v;
  }
}
