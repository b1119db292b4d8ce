/** The fixed part of the stage: cards and routes. `figures/stage.html` draws the stills to match. */

import type { InForce } from "../log/actions.ts";
import type { Card, Layout, Point } from "../site.ts";
import { assign, svg } from "../ui/dom.ts";

const SAMPLES = 24;

export interface CardView {
  card: Card;
  group: SVGGElement;
  /** What a station has waiting, or what a source or an exit has counted. */
  count: SVGTextElement;
  busy: SVGTextElement;
  seats: SVGRectElement[];
  /** A level's bar. */
  gauge: SVGRectElement | undefined;
}

export class Diagram {
  readonly root: SVGSVGElement;
  readonly cards: CardView[];
  private readonly paths = new Map<string, SVGPathElement>();
  private readonly shares = new Map<string, SVGTextElement>();
  private readonly sampled = new Map<string, Point[]>();

  constructor(
    readonly layout: Layout,
    title: string,
  ) {
    const { width, height } = layout;
    this.root = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": title });
    if (layout.scroll_width) assign(this.root, { class: "scrolls", width: layout.scroll_width });
    for (const edge of layout.edges) {
      const path = svg("path", {
        class: edge.detour ? "route detour" : "route",
        d: edge.path,
        "marker-end": "url(#arrow)",
      });
      this.paths.set(`${edge.from} ${edge.to}`, this.root.appendChild(path));
    }
    for (const { from, to, x, y, label } of layout.edges) {
      this.shares.set(`${from} ${to}`, this.root.appendChild(svg("text", { class: "share", x, y }, label)));
    }
    this.cards = layout.places.map((card) => this.drawCard(card));
    const sources = layout.places.filter(({ kind }) => kind === "source");
    for (const [index, { x, y, height }] of sources.length > 1 ? sources.entries() : []) {
      this.root.append(
        svg("circle", { class: `item from series-${index % 6}`, cx: x + 14, cy: y + height - 16, r: 4 }),
      );
    }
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
      ...card.lines.map((line, row) => svg("text", { class: "name", x, y: 22 + 16 * row }, line)),
      count,
      busy,
    );
    let gauge: SVGRectElement | undefined;
    if (area) {
      const [x, y, width, height] = area;
      const box = { x, y, width, height, rx: station ? 7 : 4 };
      group.append(svg("rect", { class: card.queue.length ? "lane" : "floor", ...box }));
      if (!station) gauge = group.appendChild(svg("rect", { class: "gauge", ...box }));
    }
    const size = pitch * 0.84;
    const seats = (card.queue.length ? card.seats : []).map(([x, y]) => {
      const corner = { x: x - size / 2, y: y - size / 2 };
      return group.appendChild(
        svg("rect", { class: "seat", ...corner, width: size, height: size, rx: size / 3.5 }),
      );
    });
    this.root.append(group);
    return { card, group, count, busy, seats, gauge };
  }

  light(places: string[]): void {
    for (const { card, group } of this.cards) group.classList.toggle("lit", places.includes(card.name));
  }

  relabel(edges: Layout["edges"]): void {
    for (const { from, to, label } of edges) this.shares.get(`${from} ${to}`)?.replaceChildren(label);
  }

  /** Show which stations have crashed and which routes are unbound. */
  mark({ down, unbound }: InForce): void {
    for (const { card, group } of this.cards) group.classList.toggle("down", down.has(card.name));
    for (const [route, path] of this.paths) path.classList.toggle("unbound", unbound.has(route));
  }

  /** Points along the shortest way between two places: one route, or several when a queue was full. */
  way(from: Card, to: Card): Point[] {
    const reached = new Map<Card, Card[]>([[from, []]]);
    for (const [card, before] of reached) {
      const onward = this.layout.places.filter(({ name }) => this.paths.has(`${card.name} ${name}`));
      if (onward.includes(to)) {
        return [...before, card].flatMap((stop, index, stops) => this.route(stop, stops[index + 1] ?? to));
      }
      for (const next of onward) if (!reached.has(next)) reached.set(next, [...before, card]);
    }
    return [];
  }

  /** Points along the route between two places. */
  private route(from: Card, to: Card): Point[] {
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
