/** The fixed part of the stage: cards and routes. `figures/stage.html` draws the stills to match. */

import type { Card, Layout, Point } from "../site.ts";
import { svg } from "./dom.ts";

const SAMPLES = 24;

export interface CardView {
  card: Card;
  /** What a station has waiting, or what a source or an exit has counted. */
  count: SVGTextElement;
  busy: SVGTextElement;
}

export class Diagram {
  readonly root: SVGSVGElement;
  readonly cards: CardView[];
  private readonly paths = new Map<string, SVGPathElement>();
  private readonly sampled = new Map<string, Point[]>();

  constructor(
    readonly layout: Layout,
    title: string,
  ) {
    const { width, height } = layout;
    this.root = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": title });
    for (const edge of layout.edges) {
      const path = svg("path", { class: "route", d: edge.path, "marker-end": "url(#arrow)" });
      this.paths.set(`${edge.from} ${edge.to}`, this.root.appendChild(path));
    }
    for (const { x, y, label } of layout.edges) {
      if (label) this.root.append(svg("text", { class: "share", x, y }, label));
    }
    this.cards = layout.places.map((card) => this.drawCard(card));
  }

  private drawCard(card: Card): CardView {
    const { width, height, pitch, area } = card;
    const station = card.kind === "station";
    const x = station ? 12 : width / 2;
    const count = svg("text", { class: "count", x, y: height - 12 });
    const busy = svg("text", { class: "busy", x: width - 12, y: height - 12 });
    const group = svg(
      "g",
      { class: `card ${card.kind}`, transform: `translate(${card.x} ${card.y})`, "data-place": card.name },
      svg("rect", { class: "frame", width, height, rx: station ? 10 : 16 }),
      svg("text", { class: "name", x, y: 22 }, card.label),
      count,
      busy,
    );
    if (area) {
      const [x, y, width, height] = area;
      group.append(svg("rect", { class: card.queue.length ? "lane" : "floor", x, y, width, height, rx: 7 }));
    }
    const size = pitch * 0.84;
    for (const [x, y] of card.queue.length ? card.seats : []) {
      const corner = { x: x - size / 2, y: y - size / 2 };
      group.append(svg("rect", { class: "seat", ...corner, width: size, height: size, rx: size / 3.5 }));
    }
    this.root.append(group);
    return { card, count, busy };
  }

  /** Points along the route between two places. */
  route(from: Card, to: Card): Point[] {
    const key = `${from.name} ${to.name}`;
    const path = this.paths.get(key);
    if (path && !this.sampled.has(key)) {
      const length = path.getTotalLength();
      const at = (_: unknown, index: number): Point => {
        const { x, y } = path.getPointAtLength((length * index) / SAMPLES);
        return [x, y];
      };
      this.sampled.set(key, Array.from({ length: SAMPLES + 1 }, at));
    }
    return this.sampled.get(key) ?? [];
  }
}
