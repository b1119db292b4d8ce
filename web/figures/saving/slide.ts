/** A stage with its title and its clock, as an SVG file that needs nothing of the page. */

import { dataUrl } from "../../data-url.ts";
import { download } from "../../download.ts";
import type { Fold } from "../../log/fold.ts";
import { TRIP_SECONDS } from "../../stage/dots.ts";
import type { Stage } from "../../stage/stage.ts";
import { assign, html, svg } from "../../ui/dom.ts";
import type { Playback } from "../replay/playback.ts";

const HEADER_HEIGHT = 46;
const MARGIN = 16;
/** There must be room for a title and a clock above even the smallest stage. */
const LEAST_WIDTH = 560;
const XLINK = "http://www.w3.org/1999/xlink";
/** The styles that the stage's sheet sets. A slide program knows them only as attributes. */
const PAINT = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "opacity",
];
const LETTERING = ["font-size", "font-weight", "text-anchor", "paint-order"];

export class Slide {
  readonly width: number;
  readonly height: number;
  now: number;
  readonly fileStem: string;
  private readonly stage: Stage;
  private readonly fold: Fold;
  /** The stage must be in the page to have its styles. */
  private readonly holder: HTMLElement;
  private readonly symbols = svg("defs");
  private readonly colours: { paper: string; ink: string };

  constructor(
    figure: HTMLElement,
    private readonly playback: Playback,
  ) {
    ({ stage: this.stage, fold: this.fold } = playback.spareStage());
    const { layout, diagram } = this.stage;
    this.width = Math.max(LEAST_WIDTH, layout.width + 2 * MARGIN);
    this.height = layout.height + HEADER_HEIGHT + MARGIN;
    this.now = playback.now();
    const name = `${playback.wording.presentation.title} ${playback.face.text(this.now)}`;
    this.fileStem = name.replace(/[^\p{L}\p{N}]+/gu, "-").toLowerCase();
    this.holder = figure.appendChild(
      html("div", { class: "stage offstage", "aria-hidden": "true" }, diagram.root),
    );
    const { backgroundColor, color } = getComputedStyle(this.holder);
    this.colours = { paper: plainColour(backgroundColor), ink: plainColour(color) };
    this.stage.draw({ now: this.now, tripTime: 0, timeAhead: 0, easing: 1 });
  }

  /** Copies in the page's icons and floor plans. Rejects if one cannot be fetched. */
  async loadPictures(): Promise<void> {
    const used = [...this.holder.querySelectorAll("use")].map((use) => use.href.baseVal.slice(1));
    for (const id of new Set([...used, ...this.stage.layout.item_icons])) {
      const symbol = document.getElementById(id ?? "");
      if (symbol) this.symbols.append(symbol.cloneNode(true));
    }
    for (const image of this.symbols.querySelectorAll("image")) {
      const address = image.href.baseVal;
      link(image, address.startsWith("data:") ? address : await pictureAsData(address));
    }
  }

  /** Moves to a later time of a replay at this speed. */
  advance(now: number, speed: number): void {
    this.now = now;
    this.fold.seekTime(now);
    this.stage.draw({ now, tripTime: TRIP_SECONDS * speed, timeAhead: 0, easing: 0.5 });
  }

  svgText(): string {
    const { width, height, colours, stage, playback } = this;
    const { root } = stage.diagram;
    const position = `translate(${(width - stage.layout.width) / 2} ${HEADER_HEIGHT})`;
    const heading = { y: 30, fill: colours.ink, "font-size": 17 };
    const file = svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, width, height, "font-family": getComputedStyle(root).fontFamily },
      this.symbols.cloneNode(true),
      svg("rect", { width, height, fill: colours.paper }),
      svg("text", { ...heading, x: 2 * MARGIN, "font-weight": 700 }, playback.wording.presentation.title),
      svg("text", { ...heading, x: width - 2 * MARGIN, "text-anchor": "end" }, playback.face.text(this.now)),
      svg("g", { transform: position }, ...[...root.children].flatMap(styledCopy)),
    );
    return new XMLSerializer().serializeToString(file);
  }

  /** Paints it in the middle of a canvas, as large as fits. */
  async paint(canvas: HTMLCanvasElement): Promise<void> {
    const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(this.svgText())}` });
    await image.decode().catch(() => {
      throw new Error("this site’s security policy does not let a picture be drawn; SVG still works");
    });
    const context = canvas.getContext("2d") as CanvasRenderingContext2D;
    const scale = Math.min(canvas.width / this.width, canvas.height / this.height);
    const [width, height] = [this.width * scale, this.height * scale];
    context.fillStyle = this.colours.paper;
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
  }

  close(): void {
    this.holder.remove();
  }
}

/** Returns a copy of an element with its styles as attributes, or nothing if it is hidden. */
function styledCopy(element: Element): Element[] {
  const style = getComputedStyle(element);
  if (style.display === "none" || element.tagName === "title") return [];
  const copy = element.cloneNode() as Element;
  if (element.tagName === "g") {
    copy.append(...[...element.children].flatMap(styledCopy));
    return [copy];
  }
  copy.textContent = element.textContent;
  const names =
    element.tagName === "use"
      ? ["color", "opacity"]
      : [...PAINT, ...(element.tagName === "text" ? LETTERING : [])];
  for (const name of names)
    copy.setAttribute(name, plainColour(style.getPropertyValue(name)).replaceAll("px", ""));
  if (element instanceof SVGUseElement) link(copy, element.href.baseVal);
  // Not every program can paint a text's outline under it, and over it the outline would hide it.
  return [element.tagName === "text" ? assign(copy, { stroke: "none" }) : copy];
}

/** Older programs know only this form of a link. */
function link(element: Element, address: string): void {
  element.removeAttribute("href");
  element.setAttributeNS(XLINK, "xlink:href", address);
}

/** A browser gives a mixed colour in a form that few other programs read. */
function plainColour(value: string): string {
  return value.replace(
    /^color\(srgb (\S+) (\S+) ([^ )]+).*/,
    (_, ...channels: string[]) =>
      `rgb(${channels.slice(0, 3).map((share) => Math.round(Number(share) * 255))})`,
  );
}

async function pictureAsData(address: string): Promise<string> {
  const suffix = address.replace(/.*\./, "");
  const type = `image/${suffix === "svg" ? "svg+xml" : suffix}`;
  return dataUrl(new Blob([await download(address)], { type }));
}
