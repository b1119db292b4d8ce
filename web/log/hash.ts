import { bytesToHex } from "@noble/hashes/utils.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/** SHA-256 in hex. A page served over plain HTTP has no `crypto.subtle`, and then `otherwise` does it. */
export async function sha256(
  bytes: Bytes,
  otherwise: (bytes: Bytes) => Uint8Array | Promise<Uint8Array>,
): Promise<string> {
  const subtle = globalThis.crypto?.subtle;
  return bytesToHex(subtle ? new Uint8Array(await subtle.digest("SHA-256", bytes)) : await otherwise(bytes));
}
