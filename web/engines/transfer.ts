/** A log on its way to a worker. Posting bytes copies them in one go, and a long log would stall the page. */

import type { Bytes } from "../log/hash.ts";

/** As many bytes as take no time worth counting to read. */
export const SHORT = 600_000;
const SLICE = 4_000_000;

export type Transfer = Bytes | Blob;

const wrapped = new WeakMap<Bytes, Blob>();

export async function wrap(bytes: Bytes): Promise<Transfer> {
  if (bytes.length < SLICE) return bytes;
  const slices = [];
  for (let at = 0; at < bytes.length && !wrapped.has(bytes); at += SLICE) {
    slices.push(new Blob([bytes.subarray(at, at + SLICE)]));
    await new Promise((resume) => setTimeout(resume));
  }
  const blob = wrapped.get(bytes) ?? new Blob(slices);
  wrapped.set(bytes, blob);
  return blob;
}

export async function unwrap(parcel: Transfer): Promise<Bytes> {
  return parcel instanceof Blob ? new Uint8Array(await parcel.arrayBuffer()) : parcel;
}
