/** A program's distributions as SimScript's random variables. */

import {
  Exponential,
  Gamma,
  LogNormal,
  Normal,
  RandomInt,
  RandomVar,
  Triangular,
  Uniform,
} from "simscript/dist/random.js";
import { KernelError } from "../errors.ts";
import type { Distribution } from "../generated/kernel-types.ts";
import { notNegative, shapeAndScale } from "./sampling.ts";

/** A fixed time is a plain number, and takes no stream. */
export type Time = RandomVar | number;

/** Returns the next value of a time. */
export function draw(time: Time): number {
  return typeof time === "number" ? time : time.sample();
}

function randomVariable(sample: () => number): RandomVar {
  return Object.assign(new RandomVar(), { sample });
}

/**
 * Returns a distribution as the library's own. Each that is not fixed takes one seed. Throws a KernelError
 * for one that it lacks.
 */
export function timeOf({ kind, args }: Distribution, nextSeed: () => number): Time {
  const [a = 0, b = 0, c = 0] = args;
  switch (kind) {
    case "fixed":
      return a;
    case "exponential":
      return new Exponential(a, nextSeed());
    case "uniform":
      return new Uniform(a, b, nextSeed());
    case "triangular":
      return new Triangular(a, b, c, nextSeed());
    case "lognormal":
      return new LogNormal(a, b, nextSeed());
    case "gamma":
      return new Gamma(...shapeAndScale(a, b), nextSeed());
    case "normal": {
      // The library's own way with negative values is to make them zero.
      const normal = new Normal(a, b, false, nextSeed());
      return randomVariable(notNegative(() => normal.sample()));
    }
    case "empirical": {
      // The library's Empirical would interpolate.
      const index = new RandomInt(args.length - 1, nextSeed());
      return randomVariable(() => args[index.sample()] ?? 0);
    }
    default: {
      const message = `SimScript has no ${kind} distribution`;
      throw new KernelError({ kind: "unsupported", within: [], message, value: kind });
    }
  }
}
