/** A figure whose code is fetched only once it is in view, or the reader has stirred. */

import type { Page } from "../site.ts";
import { html, inView, say } from "./dom.ts";
import { reason } from "./format.ts";

export function loadLazily(figure: HTMLElement, options: { prefix: string }, page: Page): void {
  const name = figure.dataset.figure ?? "";
  // A lab runs the kernel as it starts, which is too much to do for one that is never seen.
  const isLab = name === "lab";
  const status = html("p", { class: "status", role: "status" });
  let attempts = 0;
  const start = async () => {
    status.remove();
    try {
      // A browser remembers a failed import by its address.
      const address = `${page.site.assets[isLab ? "lab.js" : "figures.js"]}${"#".repeat(attempts++)}`;
      await (await import(new URL(address, document.baseURI).href))[name](figure, options, page);
      figure.classList.add("alive");
    } catch (error) {
      say(status, `This figure did not load: ${reason(error)}. `, "bad");
      status.append(Object.assign(html("button", { type: "button" }, "Retry"), { onclick: start }));
      figure.firstElementChild?.append(status);
    }
  };
  const asked = [...new URLSearchParams(location.search).keys()].some((key) =>
    key.startsWith(options.prefix),
  );
  if (asked && isLab && !location.hash) figure.scrollIntoView();
  Promise.race(asked ? [true] : isLab ? [inView(figure)] : [inView(figure), page.engaged]).then(start);
}
