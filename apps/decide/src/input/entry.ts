import type { Flags } from "../flags.ts";

/** The fields or columns that are wanted, named as the user typed them. */
export interface Columns {
  /** What the model is asked about. */
  asked: string[];
  /** What is copied into the output. */
  kept: string[];
}

interface Place {
  line: number;
  id?: unknown;
  /** The kept columns. Absent if there are none, or if the row cannot be read. */
  fields?: Record<string, unknown>;
}

/** A row as it was read: with its input, or with why it has none. */
export type Entry = Place & ({ input: string; problem?: never } | { input?: never; problem: string });

/** The positions of the names that mean `wanted`. An exact match wins over ones that differ in case or spacing. */
export function findName(names: readonly string[], wanted: string): number[] {
  const fold = (name: string): string => name.trim().toLowerCase();
  const where = (test: (name: string) => boolean): number[] =>
    names.flatMap((name, index) => (test(name) ? index : []));
  const exact = where((name) => name === wanted);
  return exact.length > 0 ? exact : where((name) => fold(name) === fold(wanted));
}

export function columnsOf({ field = ["input"], keep = [] }: Pick<Flags, "field" | "keep">): Columns {
  return { asked: [...new Set(field)], kept: [...new Set(keep)] };
}

export function keptFields({ kept }: Columns, valueOf: (name: string) => unknown): Place["fields"] {
  return kept.length > 0 ? pick(kept, valueOf) : undefined;
}

/** One field is the input as it stands. Several are sent as a JSON object, so that no text can pass for another field. */
export function withInput(place: Place, { asked }: Columns, valueOf: (name: string) => unknown): Entry {
  const texts = asked.map((name) => asText(valueOf(name)));
  if (texts.every((text) => !text.trim()))
    return { ...place, problem: `${quoted(asked)} ${asked.length > 1 ? "are" : "is"} empty` };
  return { ...place, input: asked.length > 1 ? JSON.stringify(pick(asked, valueOf)) : texts.join("") };
}

/** A value that is not a string is given as JSON, and one that is missing or null as nothing. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value);
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `"${name}"`).join(" and ");
}

function pick(names: readonly string[], valueOf: (name: string) => unknown): Record<string, unknown> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]));
}
