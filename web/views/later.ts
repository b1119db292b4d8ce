/** A figure whose script is fetched only once it comes into view. */

import type { Page } from "../site.ts";
import { html, inView, part, say } from "./dom.ts";
import { reason } from "./format.ts";

export function later(name: string) {
  return (figure: HTMLElement, options: { prefix: string }, page: Page): void => {
    let attempts = 0;
    const start = async () => {
      const status = part(figure, "status");
      try {
        say(status, "");
        // A browser remembers a failed import by its address.
        const address = new URL(
          `${page.site.assets[`${name}.js`]}${"#".repeat(attempts++)}`,
          document.baseURI,
        );
        await (await import(address.href))[name](figure, options, page);
      } catch (error) {
        say(status, `This figure did not load: ${reason(error)}.`, "bad");
        status.append(" ", Object.assign(html("button", { type: "button" }, "Retry"), { onclick: start }));
      }
    };
    const asked = [...new URLSearchParams(location.search).keys()].some((key) =>
      key.startsWith(options.prefix),
    );
    if (asked && !location.hash) figure.scrollIntoView();
    (asked ? Promise.resolve() : inView(figure)).then(start);
  };
}
