/** A log from the engine API. Nothing that a server says is taken on trust. */

import type { Header } from "../generated/page-types.ts";
import { jsonText } from "../log/canonical.ts";
import type { Bytes } from "../log/hash.ts";

/** The server itself stops a run after two seconds. */
const TIMEOUT_SECONDS = 10;
const MOST_BYTES = 100e6;

type Reply = Partial<Record<"log" | "error" | "seconds" | "runtime", unknown>>;

/** Returns the server's log, with the time and the runtime that it reports. Throws if it gives none. */
export async function runOnServer(api: string, engine: string, model: string, seed: number) {
  const { response, reply } = await post(`${api}/run/${engine}`, { model, seed });
  const { log, error, seconds, runtime } = reply;
  if (!response.ok) {
    const cause =
      typeof error === "string" ? `: ${error.slice(0, 300)}` : ", so its engine API is absent or down";
    throw new Error(`the server answered ${response.status}${cause}`);
  }
  const hasTime = typeof seconds === "number" && seconds >= 0 && seconds < 60;
  if (typeof log !== "string" || typeof runtime !== "string" || !hasTime) {
    throw new Error("the server’s reply is not a log with its time");
  }
  return { bytes: new TextEncoder().encode(log) as Bytes, ms: seconds * 1000, runtime: runtime.slice(0, 60) };
}

/** Returns whether a log is of this very run. Canonical text ends with its header. */
export function isRunOf(log: Bytes, header: Header): boolean {
  const ending = new TextEncoder().encode(`],"header":${jsonText(header)}}`);
  return (
    log.length > ending.length && log.subarray(-ending.length).every((byte, index) => byte === ending[index])
  );
}

/**
 * The reply is empty if the body is not JSON, or is too long. Throws if the server does not answer in time.
 */
async function post(url: string, body: object): Promise<{ response: Response; reply: Reply }> {
  let response: Response | undefined;
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_SECONDS * 1000);
  try {
    response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: abort.signal,
    });
    const reply = await new Response(response.body?.pipeThrough(sizeLimit())).json();
    return { response, reply: reply ?? {} };
  } catch {
    if (abort.signal.aborted) throw new Error(`the server did not answer within ${TIMEOUT_SECONDS} seconds`);
    if (!response) throw new Error("the server cannot be reached, or does not allow this site");
    return { response, reply: {} };
  } finally {
    clearTimeout(timer);
  }
}

function sizeLimit(): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(piece, stream) {
      total += piece.length;
      if (total > MOST_BYTES) stream.error();
      else stream.enqueue(piece);
    },
  });
}
