/** Starts a page that carries its own files. `simreel/site/output/single_file.py` packs them. */

import { dataUrl } from "../data-url.ts";

async function unzipped(base64: string, type: string): Promise<Blob> {
  const zipped = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  const stream = zipped.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Blob([await new Response(stream).blob()], { type });
}

const holder = document.getElementById("simreel-pack") as HTMLElement;
const packed: Record<string, string> = JSON.parse(holder.textContent);
const urls = new Map<string, string>();
let siteJson = "null";
for (const [path, base64] of Object.entries(packed)) {
  const file = await unzipped(base64, path.endsWith(".js") ? "text/javascript" : "");
  if (path === "site.json") siteJson = await file.text();
  // A page that is opened from disk has no origin, so its worker can fetch only a data address.
  urls.set(path, /engine-|\.wasm$/.test(path) ? await dataUrl(file) : URL.createObjectURL(file));
}
for (const link of document.querySelectorAll<HTMLAnchorElement>('a[href]:not([href^="#"], [href*=":"])')) {
  const path = decodeURIComponent(link.getAttribute("href") ?? "").replace(/[#?].*/, "");
  if (urls.has(path)) Object.assign(link, { href: urls.get(path), download: path.replace(/.*\//, "") });
  else link.removeAttribute("href");
}
const site = JSON.parse(siteJson, (key, value) => {
  const isAddress = typeof value === "string" && /^(url|timings)$|\.(js|wasm)$/.test(key);
  return isAddress ? (urls.get(value.replace(/\?.*/, "")) ?? value) : value;
});
if (site) {
  const element = Object.assign(document.createElement("script"), {
    type: "application/json",
    id: "simreel-data",
  });
  document.body.appendChild(element).textContent = JSON.stringify(site);
  await import(urls.get("assets/whole-page.js") ?? "");
}
