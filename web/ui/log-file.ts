/** A log's file as the bytes that were written to it, whatever a shell's `>` has made of them. */

import type { Bytes } from "../log/hash.ts";

export async function bytesOf(file: File): Promise<Bytes> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  // Decoding a long log would stall the page, and one that was written whole needs none.
  if (String.fromCharCode(bytes[0] ?? 0, bytes.at(-1) ?? 0) === "{}") return bytes;
  const reader = new FileReader();
  reader.readAsText(file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return new TextEncoder().encode(String(reader.result).trimEnd());
}
