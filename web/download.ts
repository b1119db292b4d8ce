/** Fetching the site's own files, with a clear error and no endless wait. */

import type { Bytes } from "./log/hash.ts";

/** A download that brings nothing for this long has failed. */
const TIMEOUT_SECONDS = 30;

interface DownloadOptions {
  /** It is called with the length of each piece that arrives. */
  onBytes?: (count: number) => void;
  cache?: RequestCache;
}

/** Returns a file's bytes. Throws an error that names the file and the cause if they do not come. */
export async function download(
  url: string,
  { onBytes, cache = "default" }: DownloadOptions = {},
): Promise<Bytes> {
  const abort = new AbortController();
  const startTimer = () => setTimeout(() => abort.abort(), TIMEOUT_SECONDS * 1000);
  let timer = startTimer();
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
      timer = startTimer();
      pieces.push(new Blob([piece.value]));
      onBytes?.(piece.value.length);
    }
    // The browser joins blobs without holding up the page.
    return new Uint8Array(await new Blob(pieces).arrayBuffer());
  } catch {
    if (abort.signal.aborted) cause = `nothing came for ${TIMEOUT_SECONDS} seconds`;
    throw new Error(`${fileName(url)} could not be downloaded: ${cause}`);
  } finally {
    clearTimeout(timer);
  }
}

/** Returns the last part of an address, without its query. */
export function fileName(url: string): string {
  return url.replace(/\?.*/, "").replace(/.*\//, "");
}
