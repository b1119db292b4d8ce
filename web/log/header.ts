/** A log's header, as it is written. Python makes it; here it is only read and written back. */

import implied from "../../simreel/portable/factory.json" with { type: "json" };
import type { Action } from "./actions.ts";

/** A number, or the name of a parameter. */
export type Value = number | string;
export type TimeUnit = "s" | "min" | "h" | "day";
export type DistributionForm = Record<string, Value | Value[]>;

export interface RouteForm {
  to: string;
  p?: Value;
  event?: string;
}

export interface SourceForm {
  name: string;
  every?: DistributionForm;
  priority?: Value;
  next: RouteForm[];
}

export interface StationForm {
  name: string;
  servers: Value | { shifts: [Value, Value][] };
  service: DistributionForm;
  next: RouteForm[];
  by_source?: Record<string, { next?: RouteForm[] }>;
  queue_limit?: Value;
  when_full?: string;
  on_timeout?: string;
  on_max_visits?: string;
}

export interface ModelForm {
  time_unit: TimeUnit;
  horizon: Value;
  streams?: "keyed";
  source: SourceForm[];
  station?: StationForm[];
  exit: { name: string }[];
}

/** The model of a traced or imported log: only what its events show. */
export interface ObservedForm
  extends Partial<Record<"source" | "station" | "exit" | "level", ObservedPlace[]>> {
  time_unit: TimeUnit;
  horizon: number;
  events: Record<string, { effect: string; place: string; keeps?: boolean; why?: string; at?: string }>;
  /** The original label of each item. */
  items?: string[];
}

interface ObservedPlace {
  name: string;
  label?: string;
  servers?: number | "unlimited";
  capacity?: number;
  /** The most that was seen, where there is no limit that is known. */
  most?: number;
}

export interface Header {
  engine: string;
  schema: number;
  seed: number;
  params: Record<string, number>;
  model?: ModelForm;
  actions?: Action[];
  /** With this, `model` is an ObservedForm. */
  origin?: "traced" | "imported";
}

export const MAX_SEED = 999_999_999;

export function modelOf(header: Header): ModelForm {
  return header.model ?? (implied as unknown as ModelForm);
}

export function resolve(header: Header, value: Value): number {
  const number = typeof value === "string" ? header.params[value] : value;
  if (typeof number !== "number") throw new Error(`the header has no parameter "${value}"`);
  return number;
}

/** A seed as a reader typed it, or undefined if it is not one. */
export function parseSeed(text: string | null): number | undefined {
  return text !== null && /^\d{1,9}$/.test(text.trim()) ? Number(text) : undefined;
}
