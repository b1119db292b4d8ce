/** What a page calls the places, the items and the times of one log. */

import type { Look } from "../../generated/kernel-types.ts";
import type { ClockStart, Header, Words } from "../../generated/page-types.ts";
import type { Log } from "../../log/log.ts";
import { ClockFace } from "../../ui/clock-text.ts";

/** How a model is shown. */
export interface Presentation {
  title: string;
  look: Look;
  words: Words;
}

export class Wording {
  /** The singular and the plural. */
  readonly item: string;
  readonly items: string;

  constructor(
    private readonly log: Log,
    readonly presentation: Presentation,
  ) {
    [this.item = "", this.items = ""] = presentation.words.item;
  }

  /** Returns the author's label for a name, if there is one. */
  readonly authorsLabel = (name: string): string | undefined => own(this.presentation.look.labels, name);

  /** Returns the label of the place with this index. */
  readonly labelOf = (place: number): string => {
    const { name, label } = this.log.place(place);
    return this.authorsLabel(name) ?? label ?? name;
  };

  /** Returns whether the author has left the place with this index out of the picture. */
  readonly isHidden = (place: number): boolean =>
    this.presentation.look.hidden?.includes(this.log.place(place).name) ?? false;

  /** Returns whether an event is worth telling. One at a hidden place is not, unless it is a crash or the like. */
  isTold(index: number): boolean {
    const { place, effect } = this.log.eventType(index);
    return effect === "capacity" || effect === "end" || !(this.isHidden(place) || this.isLog(place));
  }

  /** Returns whether a place is a variable that is drawn as a log, and bears the whole log's label. */
  readonly isLog = (place: number): boolean =>
    Object.hasOwn(this.presentation.look.logs ?? {}, this.log.place(place).name);

  /** Returns the word for this many of a place's servers or units. */
  serversAt(place: number, count: number): string {
    const { name, kind } = this.log.place(place);
    const { servers } = this.presentation.words;
    const usual = kind === "resource" ? ["unit", "units"] : (own(servers, "") ?? ["server", "servers"]);
    return (own(servers, name) ?? usual)[count === 1 ? 0 : 1] as string;
  }

  /** Returns what an item is known by: the id that its file gave it, or else its number. */
  idOf(item: number): string {
    return this.log.header.model?.items?.[item - 1] ?? String(item);
  }

  /** Returns the item that the reader means by some text, if there is one. */
  findItem(text: string): number | undefined {
    const wanted = text.trim();
    const ids = this.log.header.model?.items;
    if (!ids) {
      const number = Number(wanted.replace(/^#|,/g, ""));
      return Number.isInteger(number) && number >= 1 && number <= this.log.itemCount ? number : undefined;
    }
    const exact = ids.indexOf(wanted);
    const index = exact >= 0 ? exact : ids.findIndex((id) => id.toLowerCase() === wanted.toLowerCase());
    return index < 0 ? undefined : index + 1;
  }

  /** Returns the clock for a replay that ends at this time. */
  clock(end: number): ClockFace {
    const { header, catalog } = this.log;
    return new ClockFace(catalog.time_unit, end, this.presentation.words.start ?? ownStart(header));
  }
}

function own<Value>(table: Record<string, Value | undefined>, key: string): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Returns the first time of an imported log, on the clock that its file kept. */
function ownStart({ start, utc_offset = 0 }: Header): ClockStart | null {
  const hasDate = !/^\d\d:/.test(`${start}`);
  const seconds = Date.parse(`${hasDate ? "" : "1970-01-01T"}${start}Z`) / 1000 + 60 * utc_offset;
  const zone = utc_offset ? ` UTC${utc_offset > 0 ? "+" : ""}${utc_offset / 60}` : "";
  return Number.isFinite(seconds) ? { seconds, hasDate, zone } : null;
}
