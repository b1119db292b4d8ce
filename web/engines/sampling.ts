/** The TypeScript kernel's random stream, and its draws. */

import type { Distribution } from "../generated/kernel-types.ts";
import { exp, ln } from "./maths.ts";

/**
 * Returns a stream of draws in [0, 1): mulberry32 (Tommy Ettinger, public domain), with the seed as its
 * state.
 */
export function mulberry32(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Returns a function that draws from a distribution, by the Rust kernel's methods, draw for draw. */
export function sampler({ kind, args }: Distribution, uniform: () => number): () => number {
  const [a = 0, b = 0, c = 0] = args;
  switch (kind) {
    case "fixed":
      return () => a;
    case "exponential":
      return () => -a * ln(1 - uniform());
    case "uniform":
      return () => a + (b - a) * uniform();
    case "triangular":
      return () => triangular(a, b, c, uniform());
    case "normal":
      return notNegative(() => a + b * standardNormal(uniform));
    case "lognormal": {
      const variance = ln(1 + (b / a) * (b / a));
      return () => exp(ln(a) - variance / 2 + Math.sqrt(variance) * standardNormal(uniform));
    }
    case "gamma": {
      const [shape, scale] = shapeAndScale(a, b);
      if (shape < 1) return () => gamma(shape + 1, uniform) * exp(ln(1 - uniform()) / shape) * scale;
      return () => gamma(shape, uniform) * scale;
    }
    case "weibull":
      return () => b * exp(ln(-ln(1 - uniform())) / a);
    case "empirical":
      return () => args[Math.floor(uniform() * args.length)] ?? 0;
  }
}

/** Returns the parameters of the gamma distribution that has this mean and standard deviation. */
export function shapeAndScale(mean: number, sd: number): [shape: number, scale: number] {
  return [(mean / sd) * (mean / sd), sd * (sd / mean)];
}

/** Returns a function that draws again until the value is not negative. */
export function notNegative(draw: () => number): () => number {
  return () => {
    let value = draw();
    while (value < 0) value = draw();
    return value;
  };
}

function triangular(low: number, mode: number, high: number, u: number): number {
  const span = high - low;
  if (u * span < mode - low) return low + Math.sqrt(u * span * (mode - low));
  return Math.max(low, high - Math.sqrt((1 - u) * span * (high - mode)));
}

/** This is Marsaglia's polar method, keeping one of its pair. */
function standardNormal(uniform: () => number): number {
  for (;;) {
    const [x, y] = [2 * uniform() - 1, 2 * uniform() - 1];
    const s = x * x + y * y;
    if (s > 0 && s < 1) return x * Math.sqrt((-2 * ln(s)) / s);
  }
}

/** This is Marsaglia and Tsang's method, for a shape of at least 1. */
function gamma(shape: number, uniform: () => number): number {
  const d = shape - 1 / 3;
  for (;;) {
    const z = standardNormal(uniform);
    const root = 1 + z / Math.sqrt(9 * d);
    const v = root * root * root;
    if (v > 0 && ln(1 - uniform()) < (z * z) / 2 + d * (1 - v + ln(v))) return d * v;
  }
}
