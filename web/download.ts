/** Fetching the site's own files, with a clear error and no endless wait. */

import type { Bytes } from "./log/hash.ts";

/** A download that brings nothing for this long has failed. */
const PATIENCE_SECONDS = 30;

export async function download(
  url: string,
  onBytes: (count: number) => void = () => {},
  cache: RequestCache = "default",
): Promise<Bytes> {
  const abort = new AbortController();
  const wait = () => setTimeout(() => abort.abort(), PATIENCE_SECONDS * 1000);
  let timer = wait();
  let cause = "the connection failed";
  try {
    const response = await fetch(url, { signal: abort.signal, cache });
    if (!response.ok || !response.body) {
      cause = `the server answered ${response.status}`;
      throw new Error(cause);
    }
    const reader = response.body.getReader();
    const pieces = [];
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(timer);
      timer = wait();
      pieces.push(new Blob([piece.value]));
      onBytes(piece.value.length);
    }
    // The browser joins blobs without holding up the page.
    return new Uint8Array(await new Blob(pieces).arrayBuffer());
  } catch {
    if (abort.signal.aborted) cause = `nothing came for ${PATIENCE_SECONDS} seconds`;
    throw new Error(`${fileName(url)} could not be downloaded: ${cause}`);
  } finally {
    clearTimeout(timer);
  }
}

export function fileName(url: string): string {
  return url.replace(/\?.*/, "").replace(/.*\//, "");
}
