/** Opens the page at the figure that its address is about, or says that it has no such figure. */

import { figureId } from "../ui/address.ts";
import { showLinkNotice } from "../ui/link-notice.ts";

/** The first replayer's keys have no prefix. Any other key with none is not simreel's. */
const FIGURE_KEY =
  /^(?:((?:replayer|lab|whatif|capacity|bench|film|python)\d*\.).|(?:engine|seed|t|event|follow|place|zoom|routes)$)/;

export function openLink(): void {
  const keys = [...new URLSearchParams(location.search).keys()].map((key) => FIGURE_KEY.exec(key));
  const ids = keys.flatMap((key) => (key ? figureId(key[1] ?? "") : []));
  if (location.hash.startsWith("#figure-")) ids.push(location.hash.slice(1));
  const main = document.querySelector("main");
  if (main && ids.some((id) => !document.getElementById(id))) {
    showLinkNotice(main, "This link names a figure that the page does not have. It may have changed since.");
  } else if (!location.hash) document.getElementById(ids.at(-1) ?? "")?.scrollIntoView();
}
