/** Every way for the page to come by a log. Whatever the way, the bytes are hashed here. */

import { download } from "../download.ts";
import { columnsOf } from "../log/columns.ts";
import type { Bytes } from "../log/hash.ts";
import { Log } from "../log/log.ts";
import type { EngineInfo, ModelInfo, Producers, Run, RunKey, SiteData } from "../site.ts";
import { messageOf } from "./engine.ts";
import { Python } from "./pyodide-client.ts";
import { Replicator } from "./replicator.ts";
import { isRunOf, runOnServer } from "./server-client.ts";
import { SHORT, wrap } from "./transfer.ts";
import type { EngineFiles, KernelWorker } from "./worker.ts";
import { Remote } from "./worker-calls.ts";

/** A page holds a log whole, so it stops a run sooner than the commands do. */
const MAX_EVENTS = 5_000_000;
export function createProducers(site: SiteData): Producers {
  const asset = (name: string) => new URL(site.assets[name] ?? name, document.baseURI).href;
  const spawn = () => new Remote<KernelWorker>(() => new Worker(asset("worker.js")));
  const kernels = spawn();
  const python = new Python(site);
  const downloads = new Map<string, Promise<Bytes>>();

  const modelOf = (key: RunKey) => site.models[key.model] as ModelInfo;
  const engineOf = (key: RunKey) => modelOf(key).engines[key.engine] as EngineInfo;
  const filesOf = (runner: string): EngineFiles => ({
    script: asset(`engine-${runner}.js`),
    ...(runner === "wasm" && { wasm: asset("kernel.wasm") }),
  });
  const replicator = new Replicator(spawn, filesOf("wasm"), MAX_EVENTS);
  const hash = async (bytes: Bytes) => kernels.call("hash", await wrap(bytes));
  const hashed = async (key: RunKey, bytes: Bytes): Promise<Run> => ({
    ...key,
    bytes,
    sha256: await hash(bytes),
    expected: engineOf(key).references[key.seed]?.sha256 ?? undefined,
  });

  const isStale = (): Promise<boolean> =>
    import(asset("freshness.js")).then(
      (freshness) => freshness.isStale(),
      () => false,
    );

  return {
    async reference(key) {
      const url = engineOf(key).references[key.seed]?.url;
      if (!url) return this.live(key);
      const bytes = downloads.get(url) ?? download(url);
      downloads.set(url, bytes);
      bytes.catch(() => downloads.delete(url));
      const run = await hashed(key, await bytes);
      if (run.expected === undefined || run.sha256 === run.expected) return run;
      // A log keeps its address from build to build, so either it or this page may be an old copy.
      downloads.delete(url);
      if (await isStale()) throw new Error("this page is out of date; reload it");
      return hashed(key, await download(url, undefined, "reload"));
    },

    async live(key) {
      const { id, runner, script, differences } = engineOf(key);
      if (!runner) throw new Error("this page can neither run that engine nor fetch its log");
      if (script) {
        const seed = script.takesSeed ? key.seed : null;
        const { bytes, ...live } = await (await python.ready(script.bundle)).call("trace", script.job, seed);
        return { ...(await hashed(key, bytes)), live, differences };
      }
      const header = { ...modelOf(key).header, engine: id, seed: key.seed };
      const { bytes, ...live } = await (runner === "pyodide"
        ? (await python.ready(key.engine)).call("run", key.engine, header, MAX_EVENTS)
        : kernels.call("run", filesOf(runner), header, MAX_EVENTS));
      return { ...(await hashed(key, bytes)), live, differences };
    },

    async served(key, route) {
      const { bytes, ...live } = await runOnServer(site.api ?? "", route, key.model, key.seed);
      if (!isRunOf(bytes, { ...modelOf(key).header, engine: engineOf(key).id, seed: key.seed })) {
        throw new Error("the server’s log is not the run that was asked for");
      }
      await this.measure(bytes).catch((error) => {
        throw new Error(`the server’s log is not sound: ${messageOf(error)}`);
      });
      return { ...(await hashed(key, bytes)), live };
    },

    async film(header, script) {
      const { bytes, ...film } = await (await python.ready("film")).call("film", header, script, MAX_EVENTS);
      return { ...film, sha256: await hash(bytes) };
    },

    pythonHas: (bundle) => python.has(bundle),
    needsConsent: (key) =>
      engineOf(key).runner === "pyodide" && !python.has(engineOf(key).script?.bundle ?? key.engine),
    read: async (log) =>
      new Log(log.length < SHORT ? columnsOf(log) : await kernels.call("read", await wrap(log))),
    hash,
    measure: async (log) => kernels.call("measure", filesOf("wasm"), await wrap(log)),
    layout: (header, labels) => kernels.call("layout", filesOf("wasm"), header, labels),
    closedForm: (header) => kernels.call("closedForm", filesOf("wasm"), header),
    record: async (header) => (await kernels.call("run", filesOf("wasm"), header, MAX_EVENTS)).bytes,
    sample: (...request) => replicator.sample(...request),
    compare: (...tables) => kernels.call("compare", filesOf("wasm"), ...tables),
    watchPython: (listener) => void python.listeners.push(listener),
    cancelPython: () => python.cancel(),
  };
}
