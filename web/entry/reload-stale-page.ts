/**
 * Asks the reader to reload a page that a cache has kept since before its site was last published.
 *
 * It is a script of its own that seldom changes, so it is still on the host when a stale page's others have
 * gone. It asks the host nothing until something has gone wrong.
 */

const root = new URL("..", import.meta.url);
const linked = [...document.querySelectorAll<HTMLElement>("script[src], link[rel=stylesheet]")];
let stale = false;

/** Returns every file that the page names by its content: with a hash in its name, or in its `?v=`. */
function namedFiles(): URL[] {
  const data = document.getElementById("simreel-data")?.textContent ?? "";
  const addresses = linked.map(
    (element) => element.getAttribute("src") ?? element.getAttribute("href") ?? "",
  );
  return [...addresses, ...data.split('"')]
    .filter((address) => /^[^:]*(\?v=[\da-f]{10}|\.[\da-f]{10}\.(js|css|wasm))$/.test(address))
    .map((address) => new URL(address, document.baseURI));
}

/**
 * Returns whether the host now has another edition of the site than this page's. If so, the reader is told.
 */
export async function isStale(): Promise<boolean> {
  try {
    const { files } = await (await fetch(new URL("manifest.json", root), { cache: "no-store" })).json();
    const isCurrent = (url: URL) =>
      files[decodeURI(url.pathname.slice(root.pathname.length))]?.sha256.startsWith(url.search.slice(3));
    if (!stale && !namedFiles().every(isCurrent)) askToReload();
  } catch {
    // With no manifest to compare with, the fault stands as it was found.
  }
  return stale;
}

function askToReload(): void {
  stale = true;
  const banner = Object.assign(document.createElement("p"), { role: "alert" });
  const button = Object.assign(document.createElement("button"), { onclick: () => location.reload() });
  button.append("Reload");
  banner.append("This site has been updated since you got this page. ", button);
  // The page's stylesheet may be among what has gone.
  banner.style.cssText =
    "position:fixed;inset:0 0 auto;z-index:9;margin:0;padding:.7em 1em;text-align:center;" +
    "font:15px/2 system-ui,sans-serif;background:var(--wash,#e3f0f1);color:var(--ink,#000);box-shadow:0 1px 8px #0004";
  document.body.append(banner);
}

function hasFailed({ sheet }: HTMLLinkElement): boolean {
  try {
    return sheet === null || sheet?.cssRules.length === 0;
  } catch {
    return true;
  }
}

addEventListener("simreel-fault", isStale);
for (const script of linked) script.addEventListener("error", isStale);
if ((linked as HTMLLinkElement[]).some(hasFailed)) isStale();
