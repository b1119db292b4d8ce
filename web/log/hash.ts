import { sha256 as portable } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/** SHA-256 in hex, for workers. A page served over plain HTTP has no `crypto.subtle`. */
export async function sha256(bytes: Bytes): Promise<string> {
  const subtle = globalThis.crypto?.subtle;
  return bytesToHex(subtle ? new Uint8Array(await subtle.digest("SHA-256", bytes)) : portable(bytes));
}
