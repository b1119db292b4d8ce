/** A log on its way to a worker. Posting bytes copies them in one go, and a long log would stall the page. */

import type { Bytes } from "../log/hash.ts";

const SLICE_BYTES = 4_000_000;

export type Transfer = Bytes | Blob;

const blobs = new WeakMap<Bytes, Blob>();

/** Returns short bytes as they are. Long ones become a blob, a slice at a time, and only once. */
export async function wrap(bytes: Bytes): Promise<Transfer> {
  if (bytes.length < SLICE_BYTES) return bytes;
  const slices = [];
  for (let start = 0; start < bytes.length && !blobs.has(bytes); start += SLICE_BYTES) {
    slices.push(new Blob([bytes.subarray(start, start + SLICE_BYTES)]));
    await new Promise((resume) => setTimeout(resume));
  }
  const blob = blobs.get(bytes) ?? new Blob(slices);
  blobs.set(bytes, blob);
  return blob;
}

/** Returns the bytes that `wrap` was given. */
export async function unwrap(transfer: Transfer): Promise<Bytes> {
  return transfer instanceof Blob ? new Uint8Array(await transfer.arrayBuffer()) : transfer;
}
