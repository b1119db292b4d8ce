/** Small helpers for the document. Text only ever goes in as text. */

type Attributes = Record<string, string | number>;
type Child = Node | string;

/** The element that the build's template promises. */
export function find<Found extends Element = HTMLElement>(root: ParentNode, selector: string): Found {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/** The part of a figure that is marked `data-part="name"`. */
export function part<Found extends Element = HTMLElement>(root: ParentNode, name: string): Found {
  return find<Found>(root, `[data-part="${name}"]`);
}

export function assign<Target extends Element>(element: Target, attributes: Attributes): Target {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = assign(document.createElement(tag), attributes);
  element.append(...children);
  return element;
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  const element = assign(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.append(...children);
  return element;
}

/** Set text without disturbing the page when it is the same. */
export function write(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Show a message that is good news, bad news or neither. */
export function say(element: HTMLElement, text: string, tone: "good" | "bad" | "plain" = "plain"): void {
  write(element, text);
  element.dataset.tone = tone;
  // The cause may be that the site has changed under this page, and web/entry/freshness.ts looks into that.
  if (tone === "bad") dispatchEvent(new Event("simreel-fault"));
}

/** Tell `listener` whenever the element comes into view or leaves it. */
export function watchView(element: Element, listener: (visible: boolean) => void): void {
  new IntersectionObserver((entries) => listener(entries.at(-1)?.isIntersecting ?? false)).observe(element);
}

export function inView(element: Element): Promise<void> {
  return new Promise((resolve) => watchView(element, (visible) => visible && resolve()));
}

export function save(bytes: BlobPart, name: string): void {
  const link = html("a", { href: URL.createObjectURL(new Blob([bytes])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function prefersStillness(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}
