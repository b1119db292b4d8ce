/** Failures, as data. Code looks at an error's fields, and never at its text. */

import type { KernelProblem } from "./generated/kernel-types.ts";

/** A header or a log is wrong, or a run could not finish. */
export class KernelError extends Error {
  override readonly name = "KernelError";

  constructor(readonly problem: KernelProblem) {
    super([...problem.within, problem.message].join(": "));
  }

  /** Each bundled script has its own copy of this class, so an instance is known by its name. */
  static override [Symbol.hasInstance](error: unknown): boolean {
    return error instanceof Error && error.name === "KernelError";
  }
}

/** The reader cancelled the work, or no longer needs it. That is no failure. */
export class Cancelled extends Error {
  override readonly name = "Cancelled";

  static override [Symbol.hasInstance](error: unknown): boolean {
    return error instanceof Error && error.name === "Cancelled";
  }
}

/** Returns the text of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns anything that was thrown as a problem. Its kind is "failed" unless it had one of its own. */
export function problemOf(error: unknown): KernelProblem {
  if (error instanceof KernelError) return error.problem;
  return { kind: "failed", within: [], message: messageOf(error), value: null };
}
