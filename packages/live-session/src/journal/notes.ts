// The facts that tools and the layers above keep in a journal: their state, and the changes that wait for a commit.
import { describeIssues, sharedLength } from "@fairlead/internals";
import type { NoteKind, NoteReader, Notes } from "@fairlead/tool-stream";
import { invalid, type SessionError } from "../errors.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import type { NoteChange } from "./records.ts";

const DEFAULT_MAX_KEYS = 1000;
/** A rewind's record may have to hold them all. */
const MAX_CHARS = 8 * 2 ** 20;
const MAX_LISTED_CHARS = 1024;

/** The value is held as JSON text, so that no caller can change it in place. */
interface Note extends Omit<NoteChange, "value"> {
  json: string | undefined;
}

export class NoteState implements NoteReader {
  readonly #kinds = new Map<string, Map<string, Note>>();
  readonly #listed = new Set<Note>();
  readonly #ofTask = new Set<Note>();
  #chars = 0;

  get<Value>(kind: NoteKind<Value>, key: string): Value | undefined {
    return read(kind, this.ofKind(kind.name).get(key));
  }

  all<Value>(kind: NoteKind<Value>): Map<string, Value> {
    return readAll(kind, this.ofKind(kind.name).values());
  }

  ofKind(name: string): ReadonlyMap<string, Note> {
    return this.#kinds.get(name) ?? new Map();
  }

  /** By kind and key. Undefined if there are none. */
  listed(): Record<string, Record<string, unknown>> | undefined {
    if (this.#listed.size === 0) return undefined;
    const kinds = Map.groupBy(Array.from(this.#listed, toChange), ({ kind }) => kind);
    return Object.fromEntries(
      Array.from(kinds, ([kind, notes]) => [kind, Object.fromEntries(notes.map(({ key, value }) => [key, value]))]),
    );
  }

  apply(changes: readonly NoteChange[]): void {
    for (const { value, ...rest } of changes) this.#put({ ...rest, json: JSON.stringify(value) });
  }

  ofTask(): NoteChange[] {
    return Array.from(this.#ofTask, toChange);
  }

  endTask(): void {
    for (const note of this.#ofTask) this.#put({ ...note, json: undefined });
  }

  /** Every note, as the change that sets it. */
  toChanges(): NoteChange[] {
    return [...this.#kinds.values()].flatMap((notes) => Array.from(notes.values(), toChange));
  }

  /** The changes after which `wanted` are all the notes, and each kind has them in that order. */
  changesTo(wanted: readonly NoteChange[]): NoteChange[] {
    const kept = new Set(wanted.map(labelOf));
    const gone = this.toChanges().flatMap(({ kind, key }) => (kept.has(labelOf({ kind, key })) ? [] : { kind, key }));
    // A note that is set goes to the end of its kind, so all that follow the first difference are set again.
    const set = Array.from(Map.groupBy(wanted, ({ kind }) => kind)).flatMap(([kind, notes]) => {
      const staying = [...this.ofKind(kind).values()].filter((note) => kept.has(labelOf(note)));
      return notes.slice(sharedLength(staying.map(toChange), notes));
    });
    return [...gone, ...set];
  }

  /** Throws if these changes would make the notes grow past a limit. */
  requireRoom(changes: readonly Note[]): void {
    const growth = (notes: readonly Note[]): number =>
      notes.reduce((sum, note) => sum + charsOf(note) - charsOf(this.ofKind(note.kind).get(note.key)), 0);
    const listedChars = [...this.#listed].reduce((sum, note) => sum + charsOf(note), 0);
    for (const [what, held, added, limit] of [
      ["notes", this.#chars, growth(changes), MAX_CHARS],
      ["listed notes", listedChars, growth(changes.filter(({ isListed }) => isListed)), MAX_LISTED_CHARS],
    ] as const) {
      if (added > 0 && held + added > limit)
        throw invalid(`A session's ${what} may have ${limit} characters of JSON in all`);
    }
  }

  #put(note: Note): void {
    let notes = this.#kinds.get(note.kind);
    if (!notes) this.#kinds.set(note.kind, (notes = new Map<string, Note>()));
    const old = notes.get(note.key);
    this.#chars += charsOf(note) - charsOf(old);
    notes.delete(note.key);
    if (old) for (const index of [this.#listed, this.#ofTask]) index.delete(old);
    if (note.json === undefined) return;
    notes.set(note.key, note);
    if (note.isListed) this.#listed.add(note);
    if (note.endsWithTask) this.#ofTask.add(note);
  }
}

/** Changes that only their maker sees, until they are taken into a record. */
export class NoteDraft implements Notes {
  readonly #state: NoteState;
  readonly #commit: (changes: NoteChange[]) => Promise<void>;
  readonly #changes = new Map<string, Note>();
  #isClosed = false;

  constructor(state: NoteState, commit: (changes: NoteChange[]) => Promise<void>) {
    this.#state = state;
    this.#commit = commit;
  }

  get<Value>(kind: NoteKind<Value>, key: string): Value | undefined {
    const own = this.#changes.get(labelOf({ kind: kind.name, key }));
    return own ? read(kind, own) : this.#state.get(kind, key);
  }

  all<Value>(kind: NoteKind<Value>): Map<string, Value> {
    return readAll(kind, this.#ofKind(kind.name).values());
  }

  set<Value>(kind: NoteKind<Value>, key: string, value: Value | undefined): void {
    if (this.#isClosed) throw new TypeError(`The note "${kind.name}" was set after its call had ended`);
    const note = toNote(kind, key, value);
    const changes = [note];
    const { name, maxKeys = DEFAULT_MAX_KEYS } = kind;
    if (value !== undefined && this.#state.ofKind(name).size + this.#changes.size >= maxKeys) {
      const others = [...this.#ofKind(name).values()].filter((other) => other.key !== key);
      for (const oldest of others.slice(0, Math.max(0, others.length + 1 - maxKeys)))
        changes.push({ ...oldest, json: undefined });
    }
    const labels = new Set(changes.map(labelOf));
    const earlier = [...this.#changes].flatMap(([label, change]) => (labels.has(label) ? [] : change));
    this.#state.requireRoom([...earlier, ...changes]);
    for (const change of changes) {
      this.#changes.delete(labelOf(change));
      this.#changes.set(labelOf(change), change);
    }
  }

  async save(): Promise<void> {
    const changes = this.#take();
    if (changes) await this.#commit(changes);
  }

  /** Gives what has not been saved. Nothing can be set afterwards. */
  close(): NoteChange[] | undefined {
    this.#isClosed = true;
    return this.#take();
  }

  #take(): NoteChange[] | undefined {
    if (this.#changes.size === 0) return undefined;
    const changes = Array.from(this.#changes.values(), toChange);
    this.#changes.clear();
    return changes;
  }

  #ofKind(name: string): Map<string, Note> {
    const notes = new Map(this.#state.ofKind(name));
    for (const change of this.#changes.values()) {
      if (change.kind !== name) continue;
      notes.delete(change.key);
      if (change.json !== undefined) notes.set(change.key, change);
    }
    return notes;
  }
}

function toNote<Value>({ name, schema, isListed, endsWithTask }: NoteKind<Value>, key: string, value: unknown): Note {
  if (typeof name !== "string" || typeof key !== "string") throw invalid("A note needs a kind with a name, and a key");
  const flags = { ...(isListed && { isListed }), ...(endsWithTask && { endsWithTask }) };
  if (value === undefined) return { kind: name, key, ...flags, json: undefined };
  const refuse = (problem: string): SessionError => invalid(`The note "${name}" cannot be set: ${problem}`);
  const { data, error } = schema.safeParse(value);
  if (error) throw refuse(describeIssues(error));
  const fault = jsonFault(data);
  if (fault) throw refuse(`it must be JSON, and holds ${fault}`);
  return { kind: name, key, ...flags, json: JSON.stringify(data) };
}

function read<Value>({ name, schema }: NoteKind<Value>, note: Note | undefined): Value | undefined {
  if (note?.json === undefined) return undefined;
  const { data, error } = schema.safeParse(JSON.parse(note.json));
  if (!error) return data;
  throw invalid(
    `The stored note "${name}" of ${JSON.stringify(note.key)} does not fit its schema: ${describeIssues(error)}`,
  );
}

function readAll<Value>(kind: NoteKind<Value>, notes: Iterable<Note>): Map<string, Value> {
  return new Map(Array.from(notes, (note) => [note.key, read(kind, note) as Value]));
}

function toChange({ json, ...rest }: Note): NoteChange {
  return json === undefined ? { kind: rest.kind, key: rest.key } : { ...rest, value: JSON.parse(json) };
}

function charsOf(note: Note | undefined): number {
  return note?.json === undefined ? 0 : note.kind.length + note.key.length + note.json.length;
}

function labelOf({ kind, key }: Pick<Note, "kind" | "key">): string {
  return JSON.stringify([kind, key]);
}
