/**
 * Getting all that a replay needs: from the page's own data where that fits, and otherwise from the kernel.
 */

import type { Layouts } from "../../generated/kernel-types.ts";
import type { ModelInfo, ReplayerOptions } from "../../generated/page-types.ts";
import type { Bytes } from "../../log/hash.ts";
import type { Log } from "../../log/log.ts";
import type { Producers, Run } from "../../producers.ts";
import { readLogFile } from "../../ui/files.ts";
import { capitalised } from "../../ui/format.ts";
import type { Presentation } from "./wording.ts";

const MOST_FILE_BYTES = 250e6;

export interface Replayable {
  log: Log;
  layouts: Layouts;
  presentation: Presentation;
  bytes: Bytes;
  sha256: string;
  /** The name under which the reader can download it. */
  fileName: string;
}

/** Returns one of a model's runs, ready to replay. Rejects if its log cannot be read. */
export async function prepareRun(
  run: Run,
  model: ModelInfo,
  opening: ReplayerOptions,
  producers: Producers,
): Promise<Replayable> {
  const file = {
    bytes: run.bytes,
    sha256: run.sha256,
    fileName: `${run.model}-${run.engine}-${run.seed}.json`,
  };
  // A picture weighs its routes and scales its queues by its own log, so the build's is good for only one.
  if (run.sha256 !== opening.sha256)
    return { ...file, ...(await readWithKernel(run.bytes, model, producers)) };
  // Another run of a script may have found other places.
  const hasPagesCatalog = !model.catalog.is_recorded || run.seed === model.seed;
  const log = await producers.read(run.bytes, hasPagesCatalog ? model.catalog : undefined);
  return { ...file, log, layouts: opening.layouts, presentation: model };
}

/**
 * Returns a log from the reader's disk, which may be of any model. Rejects if it is too long or breaks a
 * rule.
 */
export async function prepareFile(file: File, model: ModelInfo, producers: Producers): Promise<Replayable> {
  if (file.size > MOST_FILE_BYTES) throw new Error(`a page takes logs of up to ${MOST_FILE_BYTES / 1e6} MB`);
  if (/\.(csv|tsv|xlsx|xes)$/i.test(file.name))
    throw new Error("it is a table; “simreel import” makes a log of one");
  const bytes = await readLogFile(file);
  await producers.measure(bytes);
  const sha256 = await producers.hash(bytes);
  const { presentation, ...read } = await readWithKernel(bytes, model, producers, true);
  // The page's date for an imported log is no part of a file that has its own.
  const words = { ...presentation.words, start: read.log.header.start ? null : presentation.words.start };
  return {
    bytes,
    sha256,
    fileName: file.name,
    ...read,
    presentation: { ...presentation, title: file.name, words },
  };
}

/** A log holds no look of its own. One that may be of another model borrows the page's only if it has its places. */
async function readWithKernel(bytes: Bytes, model: ModelInfo, producers: Producers, mayBeOfAnother = false) {
  const log = await producers.read(bytes);
  const placesOf = ({ catalog }: Log | ModelInfo) => JSON.stringify(catalog.places.map(({ name }) => name));
  const hasPagesPlaces = placesOf(log) === placesOf(model);
  const presentation: Presentation = hasPagesPlaces || !mayBeOfAnother ? model : plainPresentation(log);
  const runs = [await producers.activity(bytes)];
  const like = hasPagesPlaces && !log.catalog.is_recorded ? model.arrangements : [];
  return { log, presentation, layouts: await producers.layout(log.header, presentation.look, runs, like) };
}

function plainPresentation({ catalog, header }: Log): Presentation {
  const labels = catalog.places.map(({ name, label }) => [
    name,
    label ?? capitalised(name.replaceAll("_", " ")),
  ]);
  const look = { class_labels: {}, route_labels: {}, icons: {}, item_icons: {}, positions: {} };
  const item = header.origin === "imported" ? ["case", "cases"] : ["item", "items"];
  return {
    title: "",
    look: { ...look, labels: Object.fromEntries(labels) },
    words: { item, servers: {}, params: {}, choices: {}, start: null },
  };
}
