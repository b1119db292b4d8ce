/**
 * Getting all that a replay needs: from the page's own data where that fits, and otherwise from the kernel.
 */

import type { Layouts } from "../../generated/kernel-types.ts";
import type { ModelInfo } from "../../generated/page-types.ts";
import type { Bytes } from "../../log/hash.ts";
import type { Log } from "../../log/log.ts";
import type { Producers, Run } from "../../producers.ts";
import { readLogFile } from "../../ui/files.ts";
import { verdictOf } from "../../ui/hash-verdict.ts";

const MOST_FILE_BYTES = 250e6;

export interface Replayable {
  log: Log;
  layouts: Layouts;
  labels: Record<string, string>;
  bytes: Bytes;
  sha256: string;
  /** The name under which the reader can download it. */
  fileName: string;
}

/** Returns one of a model's runs, ready to replay. Rejects if its log cannot be read. */
export async function prepareRun(run: Run, model: ModelInfo, producers: Producers): Promise<Replayable> {
  const file = {
    bytes: run.bytes,
    sha256: run.sha256,
    fileName: `${run.model}-${run.engine}-${run.seed}.json`,
  };
  // Another run of a script may have found other places, and so may a log that is not the build's.
  const isOtherScriptRun = model.catalog.is_recorded && run.seed !== model.seed;
  if (isOtherScriptRun || verdictOf(run).word === "mismatch") {
    return { ...file, ...(await readWithKernel(run.bytes, model, producers)) };
  }
  const log = await producers.read(run.bytes, model.catalog);
  return { ...file, log, layouts: model.layouts, labels: model.labels };
}

/**
 * Returns a log from the reader's disk, which may be of any model. Rejects if it is too long or breaks a
 * rule.
 */
export async function prepareFile(file: File, model: ModelInfo, producers: Producers): Promise<Replayable> {
  if (file.size > MOST_FILE_BYTES) throw new Error(`a page takes logs of up to ${MOST_FILE_BYTES / 1e6} MB`);
  const bytes = await readLogFile(file);
  await producers.measure(bytes);
  const sha256 = await producers.hash(bytes);
  return { bytes, sha256, fileName: file.name, ...(await readWithKernel(bytes, model, producers)) };
}

async function readWithKernel(bytes: Bytes, model: ModelInfo, producers: Producers) {
  const log = await producers.read(bytes);
  const labels = labelsFor(log, model);
  return { log, labels, layouts: await producers.layout(log.header, labels) };
}

/** A model's log holds no labels, so it borrows the page's if it has the same places. */
function labelsFor({ catalog }: Log, model: ModelInfo): Record<string, string> {
  const names = catalog.places.map(({ name }) => name);
  const pageNames = model.catalog.places.map(({ name }) => name);
  if (!catalog.is_recorded && JSON.stringify(names) === JSON.stringify(pageNames)) return model.labels;
  return Object.fromEntries(catalog.places.map(({ name, label }) => [name, label ?? name]));
}
