import { sha256 as plainSha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/**
 * Returns the SHA-256 in hex. It is for workers, and works over plain HTTP too, where there is no
 * `crypto.subtle`.
 */
export async function sha256(bytes: Bytes): Promise<string> {
  const subtle = globalThis.crypto?.subtle;
  return bytesToHex(subtle ? new Uint8Array(await subtle.digest("SHA-256", bytes)) : plainSha256(bytes));
}
