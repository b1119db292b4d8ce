/** The module worker that runs simreel's Python engines, films and traced scripts in Pyodide. */

import type { PyodideAPI } from "pyodide";
import { fileName } from "../web/download.ts";
import { FatalError, reportProgress, serve } from "../web/engines/worker-calls.ts";
import { KernelError, messageOf } from "../web/errors.ts";
import type { Program } from "../web/generated/kernel-types.ts";
import type { Header, SiteFile } from "../web/generated/page-types.ts";
import type { Bytes } from "../web/log/hash.ts";
import { boot, downloadAll } from "./boot.ts";

interface PythonRun {
  /** The log. */
  bytes: Bytes;
  ms: number;
  runtime: string;
}

interface PythonFilm extends PythonRun {
  webp: Bytes;
  pixels: string;
}

let pyodide: PyodideAPI | undefined;

/**
 * Returns the result of a job of `simreel.portable.pyodide_calls`. Throws if the job fails, or Python itself.
 */
function callPython<Result extends object>(job: string, ...args: unknown[]): Result {
  if (!pyodide) throw new FatalError("Python is not loaded");
  let outcome: Result | { problem: string };
  try {
    const proxy = pyodide.pyimport("simreel.portable.pyodide_calls").call(job, ...args);
    outcome = proxy.toJs({ dict_converter: Object.fromEntries });
    proxy.destroy();
  } catch (error) {
    throw new FatalError(messageOf(error));
  }
  if ("problem" in outcome) throw new KernelError(JSON.parse(outcome.problem));
  return outcome;
}

const methods = {
  /** Starts Pyodide from `runtime` unless it is running, and unpacks `packages` where Python finds them. */
  async load(runtime: SiteFile[], packages: SiteFile[]): Promise<void> {
    try {
      const downloaded = await downloadAll([...runtime, ...packages], reportProgress);
      pyodide ??= await boot(downloaded, runtime);
      const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
      for (const { url } of packages) {
        pyodide.unpackArchive(downloaded.get(fileName(url)) as Bytes, "zip", { extractDir });
      }
      pyodide.runPython("import importlib; importlib.invalidate_caches()");
    } catch (error) {
      throw new FatalError(messageOf(error));
    }
  },

  run(engine: string, program: Program, header: Header, maxEvents: number): PythonRun {
    return callPython("run", engine, JSON.stringify(program), JSON.stringify(header), maxEvents);
  },

  trace(job: object, seed: number | null): PythonRun {
    return callPython("trace", JSON.stringify(job), JSON.stringify(seed));
  },

  film(program: Program, header: Header, settings: object, maxEvents: number): PythonFilm {
    return callPython(
      "film",
      JSON.stringify(program),
      JSON.stringify(header),
      JSON.stringify(settings),
      maxEvents,
    );
  },
};

export type PythonWorker = typeof methods;

serve(methods);
