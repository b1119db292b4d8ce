/** Starts a page that carries its own files. `simreel/site/output/single_file.py` packs them. */

import { LogWriter } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;/=>?@^_`{|}~";

interface Columns {
  header: Header;
  kinds?: [string, string | number | null][];
  kind: number[];
  id: number[];
  t: number[];
}

function fromBase85(text: string, length: number): Blob {
  const words = new DataView(new ArrayBuffer((text.length / 5) * 4));
  for (let at = 0; at < text.length; at += 5) {
    words.setUint32(
      (at / 5) * 4,
      [...text.slice(at, at + 5)].reduce((sum, it) => sum * 85 + DIGITS.indexOf(it), 0),
    );
  }
  return new Blob([words.buffer.slice(0, length)]);
}

/** The canonical text again. The page hashes it like any other log, so a fault here cannot hide. */
async function fromColumns(file: Blob): Promise<Blob> {
  const { header, kinds, kind, id, t }: Columns = JSON.parse(await file.text());
  if (!kinds) return file;
  const pieces: BlobPart[] = [];
  const log = new LogWriter((piece) => pieces.push(piece as BlobPart), Infinity);
  let [item, ticks] = [0, 0];
  kind.forEach((number, index) => {
    item += id[index] ?? 0;
    ticks += t[index] ?? 0;
    log.emit(item, ticks / 1e6, ...(kinds[number] ?? ["", null]));
  });
  log.finish(header);
  return new Blob(pieces);
}

/** A file opened from disk has no origin, so its worker cannot fetch its blobs. */
function dataUrl(file: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.readAsDataURL(file);
  });
}

const holder = document.getElementById("simreel-pack") as HTMLElement;
const stream = fromBase85(holder.textContent, Number(holder.dataset.length)).stream();
const pack = new Uint8Array(
  await new Response(stream.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer(),
);
let start = pack.indexOf(10) + 1;
const lengths: Record<string, number> = JSON.parse(new TextDecoder().decode(pack.subarray(0, start)));
const urls = new Map<string, string>();
let data = "null";
for (const [path, length] of Object.entries(lengths)) {
  let file = new Blob([pack.subarray(start, start + length)], {
    type: path.endsWith(".js") ? "text/javascript" : "",
  });
  start += length;
  if (path === "site.json") data = await file.text();
  if (path.startsWith("logs/")) file = await fromColumns(file);
  urls.set(path, /engine-|\.wasm$/.test(path) ? await dataUrl(file) : URL.createObjectURL(file));
}
for (const link of document.querySelectorAll<HTMLAnchorElement>('a[href]:not([href^="#"], [href*=":"])')) {
  const path = decodeURIComponent(link.getAttribute("href") ?? "").replace(/[#?].*/, "");
  if (urls.has(path)) Object.assign(link, { href: urls.get(path), download: path.replace(/.*\//, "") });
  else link.removeAttribute("href");
}
const site = JSON.parse(data, (key, value) => {
  const isAddress = typeof value === "string" && /^(url|timings)$|\.(js|wasm)$/.test(key);
  return isAddress ? (urls.get(value.replace(/\?.*/, "")) ?? value) : value;
});
if (site) {
  const element = Object.assign(document.createElement("script"), {
    type: "application/json",
    id: "simreel-data",
  });
  document.body.appendChild(element).textContent = JSON.stringify(site);
  await import(urls.get("assets/whole.js") ?? "");
}
