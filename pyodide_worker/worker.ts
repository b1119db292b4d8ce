/** The module worker that boots Pyodide and runs simreel's own Python engines. */

import type { PyodideAPI } from "pyodide";
import { download, fileName } from "../web/download.ts";
import { messageOf } from "../web/engines/engine.ts";
import { Fatal, report, serve } from "../web/engines/worker-calls.ts";
import { type Bytes, sha256 } from "../web/log/hash.ts";
import type { Header } from "../web/log/header.ts";
import type { SiteFile } from "../web/site.ts";

interface Ran {
  /** The log. */
  bytes: Bytes;
  ms: number;
  runtime: string;
}

let pyodide: PyodideAPI | undefined;

/** Download files together, with progress, and check each against the build's hash. */
async function fetchAll(files: SiteFile[]): Promise<Map<string, Bytes>> {
  const total = files.reduce((sum, file) => sum + file.bytes, 0);
  let done = 0;
  const progress = (count: number) => {
    done += count;
    report(Math.min(1, done / total));
  };
  const one = async (file: SiteFile): Promise<[string, Bytes]> => {
    const bytes = await download(file.url, progress);
    if ((await sha256(bytes)) !== file.sha256) {
      throw new Error(`${fileName(file.url)} is not the file that this site was built with`);
    }
    return [fileName(file.url), bytes];
  };
  return new Map(await Promise.all(files.map(one)));
}

/**
 * Start Pyodide from files that are already here. Left to fetch them itself it would show no progress,
 * and would wait for ever after some failures.
 */
async function boot(files: Map<string, Bytes>, runtime: SiteFile[]): Promise<PyodideAPI> {
  // A strict content security policy allows the site's own scripts and no blob. From a CDN, only the very
  // bytes that were checked may run. A blob also does for a host that gives .mjs the wrong type.
  const script = (name: string) => {
    const url = runtime.find((it) => fileName(it.url) === name)?.url ?? "";
    const checked = () =>
      import(URL.createObjectURL(new Blob([files.get(name) ?? ""], { type: "text/javascript" })));
    return new URL(url).origin === location.origin ? import(url).catch(checked) : checked();
  };
  const [loader, compiled] = await Promise.all([script("pyodide.mjs"), script("pyodide.asm.mjs")]);
  const network = self.fetch;
  self.fetch = async (input) => {
    const bytes = files.get(fileName(String(input)));
    return new Response(bytes, {
      status: bytes ? 200 : 404,
      headers: { "Content-Type": "application/wasm" },
    });
  };
  try {
    return await (loader as typeof import("pyodide")).loadPyodide({
      indexURL: new URL(".", location.href).href,
      createPyodideModule: compiled.default,
    });
  } finally {
    self.fetch = network;
  }
}

/** Call a function of `simreel.portable.pyodide_calls`. */
function python<Result>(name: string, ...args: unknown[]): Result {
  if (!pyodide) throw new Fatal("Python is not loaded");
  try {
    const result = pyodide.pyimport("simreel.portable.pyodide_calls")[name](...args);
    const value = result.toJs({ dict_converter: Object.fromEntries });
    result.destroy();
    return value;
  } catch (error) {
    if (!(error instanceof pyodide.ffi.PythonError)) throw new Fatal(messageOf(error));
    throw new Error(error.message.trim().replace(/^[\s\S]*\n\S*: /, ""));
  }
}

const methods = {
  /** Pyodide's own files come first, once; `packages` are archives to unpack where Python finds them. */
  async load(runtime: SiteFile[], packages: SiteFile[]): Promise<void> {
    try {
      const files = await fetchAll([...runtime, ...packages]);
      pyodide ??= await boot(files, runtime);
      const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
      for (const { url } of packages) {
        pyodide.unpackArchive(files.get(fileName(url)) as Bytes, "zip", { extractDir });
      }
      pyodide.runPython("import importlib; importlib.invalidate_caches()");
    } catch (error) {
      throw new Fatal(messageOf(error));
    }
  },

  run(engine: string, header: Header, maxEvents: number): Ran {
    return python("run", engine, JSON.stringify(header), maxEvents);
  },

  trace(job: object, seed: number | null): Ran {
    return python("trace", JSON.stringify(job), JSON.stringify(seed));
  },

  film(header: Header, script: object, maxEvents: number): Ran & { webp: Bytes; pixels: string } {
    return python("film", JSON.stringify(header), JSON.stringify(script), maxEvents);
  },
};

export type PythonWorker = typeof methods;

serve(methods);
