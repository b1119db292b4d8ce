/** A figure's share of the page's address, in the query string so that links to headings still work. */

import { part, say } from "./dom.ts";

export async function copyLink(address: Address, figure: HTMLElement, what = "moment"): Promise<void> {
  const link = Object.assign(address.flush(), { hash: figure.id }).href;
  try {
    await navigator.clipboard.writeText(link);
    say(part(figure, "status"), `Copied a link to this ${what}.`);
  } catch {
    say(part(figure, "status"), `The link to this ${what} is ${link}`);
  }
}

export class Address {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private changes: Record<string, string | undefined> = {};

  /** `prefix` keeps one figure's keys apart from another's. */
  constructor(private readonly prefix: string) {}

  get(key: string): string | null {
    return new URLSearchParams(location.search).get(this.prefix + key);
  }

  /** Browsers limit how often the address may change, so this waits for a lull. */
  set(changes: Record<string, string | undefined>): void {
    Object.assign(this.changes, changes);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), 200);
  }

  flush(): URL {
    const url = new URL(location.href);
    for (const [key, value] of Object.entries(this.changes)) {
      if (value === undefined) url.searchParams.delete(this.prefix + key);
      else url.searchParams.set(this.prefix + key, value);
    }
    this.changes = {};
    try {
      history.replaceState(history.state, "", url);
    } catch {
      // A page in a sandboxed frame has no address of its own.
    }
    return url;
  }
}
