/** Downloading Pyodide's files, checking them, and starting it from them. */

import type { PyodideAPI } from "pyodide";
import { download, fileName } from "../web/download.ts";
import type { SiteFile } from "../web/generated/page-types.ts";
import { type Bytes, sha256 } from "../web/log/hash.ts";

/**
 * Downloads files together, and returns their bytes by file name. Progress runs from 0 to 1.
 * Throws if one cannot be downloaded, or does not have the build's hash.
 */
export async function downloadAll(
  files: SiteFile[],
  onProgress: (progress: number) => void,
): Promise<Map<string, Bytes>> {
  const total = files.reduce((sum, file) => sum + file.bytes, 0);
  let received = 0;
  const onBytes = (count: number) => {
    received += count;
    onProgress(Math.min(1, received / total));
  };
  const downloadChecked = async (file: SiteFile): Promise<[string, Bytes]> => {
    const bytes = await download(file.url, { onBytes });
    if ((await sha256(bytes)) !== file.sha256) {
      throw new Error(`${fileName(file.url)} is not the file that this site was built with`);
    }
    return [fileName(file.url), bytes];
  };
  return new Map(await Promise.all(files.map(downloadChecked)));
}

/**
 * Returns Pyodide, started from files that are already here. If it were left to fetch them itself it would
 * show no progress, and would wait for ever after some failures.
 */
export async function boot(downloaded: Map<string, Bytes>, runtime: SiteFile[]): Promise<PyodideAPI> {
  // A strict content security policy allows the site's own scripts and no blob. From a CDN, only the very
  // bytes that were checked may run. A blob also does for a host that gives .mjs the wrong type.
  const importScript = (name: string) => {
    const url = runtime.find((file) => fileName(file.url) === name)?.url ?? "";
    const importCheckedBytes = () =>
      import(URL.createObjectURL(new Blob([downloaded.get(name) ?? ""], { type: "text/javascript" })));
    return new URL(url).origin === location.origin
      ? import(url).catch(importCheckedBytes)
      : importCheckedBytes();
  };
  const [loader, compiled] = await Promise.all([
    importScript("pyodide.mjs"),
    importScript("pyodide.asm.mjs"),
  ]);
  const realFetch = self.fetch;
  self.fetch = async (input) => {
    const bytes = downloaded.get(fileName(String(input)));
    return new Response(bytes, {
      status: bytes ? 200 : 404,
      headers: { "Content-Type": "application/wasm" },
    });
  };
  try {
    return await (loader as typeof import("pyodide")).loadPyodide({
      indexURL: new URL(".", location.href).href,
      createPyodideModule: compiled.default,
    });
  } finally {
    self.fetch = realFetch;
  }
}
