/** The tools for looking around a large stage: zoom, pan and a filter for rare routes. */

import type { Card, Layout } from "../generated/kernel-types.ts";
import { button, html, write } from "../ui/dom.ts";
import { decimal } from "../ui/format.ts";
import type { Diagram } from "./diagram.ts";

/** A stage with more stations or more routes than this has the tools for it, even if it fits its screen. */
const MANY_STATIONS = 15;
const MANY_ROUTES = 18;
const ZOOM_STEP = 1.5;
/** The most that a stage can be enlarged, beyond its natural size. */
const LARGEST_SCALE = 2.5;
/** An overview opens without the routes that have under this share of the busiest one's moves. */
const RARE_SHARE = 0.03;
/** Nor does it open with more routes than this for each place, unless they are main ones. */
const ROUTES_FOR_EACH_PLACE = 1.3;
/** A press that moves further than this is a drag, and no click. */
const DRAG_DISTANCE = 5;

/** What a reader has enlarged, in terms that hold on another screen, where the places stand otherwise. */
export interface Magnified {
  /** The size on the screen, as a multiple of the natural size. */
  scale: number;
  /** The picked place or else the nearest to the middle of the view, and how far that middle is from its own. */
  place: string;
  offset: [number, number];
}

export class StageTools {
  /** It is called when the reader has zoomed, panned or filtered. */
  onChange: () => void = () => {};
  /** The fewest moves that a route must have to be shown. */
  fewestMoves = 0;
  /** The name of the place that the reader has picked, which zooming goes towards. */
  picked: string | undefined;
  private diagram: Diagram | undefined;
  /** The stage's width, as a multiple of that at which it fits. */
  private zoom = 1;
  private readonly bar = html("div", { class: "bar stage-tools live" });
  private readonly pointers = new Map<number, PointerEvent>();
  private dragged = 0;

  /** `box` holds the stage, and scrolls when that is enlarged. `finder` is offered with the zoom. */
  constructor(
    private readonly figure: HTMLElement,
    private readonly box: HTMLElement,
    private readonly finder: HTMLElement,
  ) {
    figure.querySelector(".stage-tools")?.remove();
    box.onpointerdown = (press) => {
      this.pointers.set(press.pointerId, press);
      this.dragged = 0;
    };
    box.onpointermove = (move) => this.drag(move);
    box.onpointerup =
      box.onpointercancel =
      box.onpointerleave =
        ({ pointerId }) => this.pointers.delete(pointerId);
    box.onwheel = (wheel) => {
      if (!(wheel.ctrlKey || wheel.metaKey) || !this.canZoom) return;
      wheel.preventDefault();
      this.zoomAsAsked(Math.exp(-Math.max(-40, Math.min(40, wheel.deltaY)) / 100), wheel);
    };
    box.ondblclick = (click) => this.canZoom && this.zoomAsAsked(ZOOM_STEP, click);
    box.onscroll = () => this.zoom > 1 && this.onChange();
  }

  /** Whether the latest press dragged the stage. */
  get hasDragged(): boolean {
    return this.dragged > DRAG_DISTANCE;
  }

  /** Fits the tools to the diagram that is now in the box. One of the same size keeps the reader's view. */
  attach(diagram: Diagram): void {
    const before = this.diagram?.layout;
    const { layout } = diagram;
    this.diagram = diagram;
    if (before?.width !== layout.width || before.height !== layout.height) {
      this.zoom = 1;
      this.fewestMoves = usualFewestMoves(layout);
    }
    this.zoomBy(1);
    const zoomButtons = [
      button("−", () => this.zoomAsAsked(1 / ZOOM_STEP), {
        "aria-label": "Zoom out",
        "data-part": "zoom-out",
      }),
      button("+", () => this.zoomToPicked(ZOOM_STEP), { "aria-label": "Zoom in", "data-part": "zoom-in" }),
      button("Fit", () => this.zoomAsAsked(0), { "data-part": "zoom-fit" }),
    ];
    this.bar.replaceChildren(
      ...(this.canZoom ? [...zoomButtons, this.finder] : []),
      ...this.routeFilter(diagram),
    );
    this.box.classList.toggle("zoomable", this.canZoom);
    const neighbour = this.figure.querySelector(this.canZoom ? ".transport" : ".timeline");
    if (this.bar.hasChildNodes()) neighbour?.after(this.bar);
    else this.bar.remove();
  }

  /** The reader's filter, unless it is the one that the stage opens with. */
  get chosenFewestMoves(): number | undefined {
    const layout = this.diagram?.layout;
    return layout && this.fewestMoves !== usualFewestMoves(layout) ? this.fewestMoves : undefined;
  }

  /** What is in view, unless that is the whole stage. */
  get magnified(): Magnified | undefined {
    const toScreen = this.diagram?.root.getScreenCTM();
    if (this.zoom === 1 || !this.diagram || !toScreen) return undefined;
    const middle = this.middle.matrixTransform(toScreen.inverse());
    const [picked] = this.diagram.elementsOf([this.picked ?? ""]);
    const isPickedInView = picked !== undefined && this.isInView(picked);
    const cards = this.diagram.layout.places.filter(({ name, is_hidden }) =>
      isPickedInView ? name === this.picked : !is_hidden,
    );
    const views = cards.map((card): Magnified => {
      const [x, y] = middleOf(card);
      return { scale: toScreen.a, place: card.name, offset: [middle.x - x, middle.y - y] };
    });
    return views.reduce((a, b) => (Math.hypot(...b.offset) < Math.hypot(...a.offset) ? b : a));
  }

  /** Shows what another reader had in view, and returns whether this stage can. */
  magnify({ scale, place, offset }: Magnified): boolean {
    const { diagram } = this;
    const card = diagram?.layout.places.find(({ name }) => name === place);
    if (!diagram || !card || !this.canZoom) return false;
    this.zoomBy(scale / this.scale);
    const [x, y] = middleOf(card);
    const toScreen = diagram.root.getScreenCTM() ?? new DOMMatrix();
    // On a smaller screen the view stays close enough to keep the whole card in it.
    const within = (distance: number, view: number, size: number) =>
      Math.sign(distance) * Math.min(Math.abs(distance), Math.max(0, (view / toScreen.a - size) / 2));
    const wanted = new DOMPoint(
      x + within(offset[0], this.box.clientWidth, card.width),
      y + within(offset[1], this.box.clientHeight, card.height),
    ).matrixTransform(toScreen);
    this.box.scrollBy(wanted.x - this.middle.x, wanted.y - this.middle.y);
    return true;
  }

  /** Hides the routes with fewer moves than this, but for the main ones, and returns whether it has a filter. */
  filter(fewestMoves: number): boolean {
    if (!this.diagram || !this.bar.querySelector(".route-filter")) return false;
    this.fewestMoves = fewestMoves;
    this.attach(this.diagram);
    return true;
  }

  /** Enlarges an overview until its text can be read, with the picked place in the middle. */
  showPicked(): void {
    this.zoomToPicked(Math.max(1, 1 / this.scale));
  }

  /** The size on the screen, as a multiple of the natural size. */
  get scale(): number {
    return this.diagram?.root.getScreenCTM()?.a ?? 1;
  }

  /** Pans an enlarged stage to a part of it that has left the view, unless the reader is dragging it. */
  keepInView(element: Element): void {
    if (this.zoom > 1 && this.pointers.size === 0 && !this.isInView(element)) this.bringIntoView(element);
  }

  /** Scrolls an enlarged stage so that a part of it is in the middle. */
  private bringIntoView(element: Element): void {
    const [part, frame] = [element.getBoundingClientRect(), this.box.getBoundingClientRect()];
    this.box.scrollBy(
      part.x + part.width / 2 - (frame.x + frame.width / 2),
      part.y + part.height / 2 - (frame.y + frame.height / 2),
    );
  }

  private isInView(element: Element): boolean {
    const [part, frame] = [element.getBoundingClientRect(), this.box.getBoundingClientRect()];
    return (
      part.right > frame.left && part.left < frame.right && part.bottom > frame.top && part.top < frame.bottom
    );
  }

  private zoomToPicked(factor: number): void {
    this.zoomBy(factor);
    const [card] = this.diagram?.elementsOf([this.picked ?? ""]) ?? [];
    if (card) this.bringIntoView(card);
    this.onChange();
  }

  private get middle(): DOMPoint {
    const { x, y, width, height } = this.box.getBoundingClientRect();
    return new DOMPoint(x + width / 2, y + height / 2);
  }

  private get canZoom(): boolean {
    const layout = this.diagram?.layout;
    const stations = layout?.places.filter(({ kind }) => kind === "station").length ?? 0;
    return Boolean(layout?.is_overview) || stations > MANY_STATIONS;
  }

  private routeFilter(diagram: Diagram): HTMLElement[] {
    const { edges } = diagram.layout;
    const counts = edges.filter(({ is_main }) => !is_main).map(({ moves }) => moves);
    const stops = [...new Set(counts), Infinity].sort((a, b) => b - a);
    diagram.hideRoutesBelow(this.fewestMoves);
    this.figure.removeAttribute("data-hides-routes");
    if (counts.length === 0 || (edges.length <= MANY_ROUTES && !this.canZoom)) return [];
    const slider = html("input", { type: "range", max: stops.length - 1, "data-part": "routes" });
    const words = html("span");
    const show = () => {
      const hidden = counts.filter((moves) => moves < this.fewestMoves).length;
      write(
        words,
        `Routes: ${hidden ? `${decimal(edges.length - hidden)} of` : "all"} ${decimal(edges.length)}`,
      );
      diagram.hideRoutesBelow(this.fewestMoves);
      // On paper there is no slider to tell of them.
      this.figure.toggleAttribute("data-hides-routes", hidden > 0);
    };
    slider.valueAsNumber = stops.filter((moves) => moves >= this.fewestMoves).length - 1;
    slider.oninput = () => {
      this.fewestMoves = stops[slider.valueAsNumber] ?? 0;
      show();
      this.onChange();
    };
    show();
    return [html("label", { class: "route-filter" }, words, slider)];
  }

  private zoomAsAsked(factor: number, about?: { clientX: number; clientY: number }): void {
    this.zoomBy(factor, about);
    this.onChange();
  }

  /** Zooms about a point of the window, which is by default the middle of the box. */
  private zoomBy(factor: number, about?: { clientX: number; clientY: number }): void {
    const { box, diagram } = this;
    if (!diagram) return;
    const { root, layout } = diagram;
    const { clientX, clientY } = about ?? { clientX: this.middle.x, clientY: this.middle.y };
    const held = new DOMPoint(clientX, clientY).matrixTransform(root.getScreenCTM()?.inverse());
    box.classList.remove("zoomed");
    for (const element of [box, root]) element.removeAttribute("style");
    if (this.zoom * factor <= 1.001) {
      this.zoom = 1;
      return;
    }
    const fittingScale = this.scale;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, LARGEST_SCALE / fittingScale));
    box.style.setProperty("--fitted-height", `${box.offsetHeight}px`);
    root.style.width = `${layout.width * fittingScale * this.zoom}px`;
    box.classList.add("zoomed");
    const moved = held.matrixTransform(root.getScreenCTM() ?? undefined);
    box.scrollBy(moved.x - clientX, moved.y - clientY);
  }

  /** One pointer pans an enlarged stage, and two pinch it. */
  private drag(move: PointerEvent): void {
    const before = this.pointers.get(move.pointerId);
    if (!before || !this.canZoom) return;
    this.pointers.set(move.pointerId, move);
    const [across, down] = [before.clientX - move.clientX, before.clientY - move.clientY];
    this.dragged += Math.hypot(across, down);
    const other = [...this.pointers.values()].find(({ pointerId }) => pointerId !== move.pointerId);
    if (!other) {
      this.box.scrollBy(across, down);
      return;
    }
    const span = ({ clientX, clientY }: PointerEvent) =>
      Math.hypot(clientX - other.clientX, clientY - other.clientY);
    this.zoomAsAsked(span(move) / (span(before) || 1), other);
  }
}

function middleOf({ x, y, width, height }: Card): [number, number] {
  return [x + width / 2, y + height / 2];
}

/** Returns the filter that a stage opens with. */
function usualFewestMoves({ is_overview, edges, places }: Layout): number {
  if (!is_overview) return 0;
  const counts = edges.map(({ moves }) => moves).sort((a, b) => b - a);
  const firstOmitted = counts[Math.round(ROUTES_FOR_EACH_PLACE * places.length)];
  return Math.max(RARE_SHARE * (counts[0] ?? 0), firstOmitted === undefined ? 0 : firstOmitted + 1);
}
