/** A log from the engine API. Nothing that a server says is taken on trust. */

import { jsonText } from "../log/canonical.ts";
import type { Bytes } from "../log/hash.ts";
import type { Header } from "../log/header.ts";

/** The server stops a run after two. */
const PATIENCE_SECONDS = 10;
const MOST_BYTES = 100e6;

export async function runOnServer(api: string, engine: string, model: string, seed: number) {
  let response: Response | undefined;
  let reply: { log?: unknown; error?: unknown; seconds?: unknown; runtime?: unknown } | null;
  const abort = new AbortController();
  const { signal } = abort;
  const timer = setTimeout(() => abort.abort(), PATIENCE_SECONDS * 1000);
  try {
    response = await fetch(`${api}/run/${engine}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ model, seed }),
      signal,
    });
    reply = await new Response(response.body?.pipeThrough(capped())).json();
  } catch {
    if (signal.aborted) throw new Error(`the server did not answer within ${PATIENCE_SECONDS} seconds`);
    if (!response) throw new Error("the server cannot be reached, or does not allow this site");
    reply = null;
  } finally {
    clearTimeout(timer);
  }
  const { log, error, seconds, runtime } = reply ?? {};
  if (!response.ok) {
    const cause =
      typeof error === "string" ? `: ${error.slice(0, 300)}` : ", so its engine API is absent or down";
    throw new Error(`the server answered ${response.status}${cause}`);
  }
  if (
    typeof log !== "string" ||
    typeof seconds !== "number" ||
    !(seconds >= 0 && seconds < 60) ||
    typeof runtime !== "string"
  ) {
    throw new Error("the server’s reply is not a log with its time");
  }
  return { bytes: new TextEncoder().encode(log) as Bytes, ms: seconds * 1000, runtime: runtime.slice(0, 60) };
}

function capped(): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(piece, stream) {
      total += piece.length;
      if (total > MOST_BYTES) stream.error();
      else stream.enqueue(piece);
    },
  });
}

/** Whether a log is of this very run. Canonical text ends with its header. */
export function isRunOf(log: Bytes, header: Header): boolean {
  const ending = new TextEncoder().encode(`],"header":${jsonText(header)}}`);
  return log.length > ending.length && log.subarray(-ending.length).every((byte, at) => byte === ending[at]);
}
