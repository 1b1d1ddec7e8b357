// The session's transcript for another program: the bytes of that program's own files, and a list of facts. A program
// writes its files late, so a fact counts as untold until something that came after it is seen in them. The next prompt
// then says what is untold, and no checkpoint ever has to wait.
import { isUtf8 } from "node:buffer";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { type AgentProfile, fill, innerPath } from "./profile.ts";
import { StateFiles } from "./state-files.ts";

/** The newest are told. Only the calls of sub-agents can add up to so many. */
const MAX_TOLD_CALLS = 300;
const [MAX_MARKS, MARK_CHARS] = [64, 60];

/** A stored format. */
const entrySchema = z.union([
  z.strictObject({ file: innerPath, text: z.string() }),
  z.strictObject({ file: innerPath, base64: z.string() }),
  z.strictObject({ fact: z.string(), of: z.enum(["user", "agent", "subagent"]) }),
  /** The files hold the first `told` facts; those of sub-agents only if `isAll`, since a parent hears of them late. */
  z.strictObject({ told: z.int(), isAll: z.boolean() }),
  z.strictObject({ id: z.string() }),
]);
type Entry = z.infer<typeof entrySchema>;
type Fact = Extract<Entry, { fact: string }>;
type Layout = Pick<AgentProfile, "conversation" | "mainFile" | "replyLine" | "leadingLine">;

export class Transcript {
  entries: Entry[] = [];
  /** The program's name for its conversation. */
  id: string | undefined;
  /** The files are known to hold a conversation that can be resumed. */
  hasHistory = false;
  #facts: Fact[] = [];
  #told = { own: 0, all: 0 };
  #marks: { text: string; told: number }[] = [];
  #files: StateFiles | undefined;
  #mainFile = "";
  #replyLine: string | undefined;

  constructor(entries: readonly unknown[] = []) {
    const parsed = z.array(entrySchema).safeParse(entries);
    if (!parsed.success)
      throw new Error("This session was begun with another agent, whose conversation this one cannot read");
    for (const entry of parsed.data) this.#add(entry);
  }

  get factCount(): number {
    return this.#facts.length;
  }

  addFact(of: Fact["of"], fact: string): void {
    this.#add({ fact: fact.toWellFormed(), of });
  }

  /** The id ends up among the program's arguments, so it must not look like a flag. */
  setId(id: string | undefined): void {
    if (id !== undefined && id !== this.id && /^\w[\w.-]{0,127}$/.test(id)) this.#add({ id });
  }

  /** Once the end of `said`, a call's id or a reply's text, is seen in the files, they hold the first `told` facts. */
  mark(said: string, told: number): void {
    const text = JSON.stringify(said.trim().slice(-MARK_CHARS)).slice(1, -1);
    if (text) this.#marks = [...this.#marks.slice(-MAX_MARKS), { text, told }];
  }

  /** The last thing that was marked has been seen in the files. */
  get isCaughtUp(): boolean {
    return this.#marks.length === 0;
  }

  /** The program has finished in good order, so its files hold all that it knew. */
  tellAll(): void {
    if (this.#files && this.#told.all < this.factCount) this.#add({ told: this.factCount, isAll: true });
  }

  /** What the files may lack of the first `count` facts, as a paragraph to put before a message. */
  untold(count: number = this.factCount): string {
    const { own, all } = this.#told;
    const facts = this.#facts.slice(all, count).filter(({ of }, at) => of === "subagent" || all + at >= own);
    const shown = facts.filter(({ of }, at) => of === "user" || at >= facts.length - MAX_TOLD_CALLS);
    if (shown.length === 0) return "";
    const labels = { user: "You were sent this message: ", agent: "", subagent: "A sub-agent's call: " };
    const lines = shown.map(({ of, fact }) => `- ${labels[of]}${fact}`);
    if (shown.length < facts.length) lines.unshift(`- ${facts.length - shown.length} earlier calls, not listed here`);
    return `[This happened before this message, though the conversation above may not show it:\n${lines.join("\n")}]\n\n`;
  }

  /** Writes the files into an empty folder, and follows them from then on. */
  unpack(folder: string, layout: Layout): void {
    const { conversation: roots, mainFile = "", replyLine } = layout;
    this.#mainFile = mainFile;
    this.#replyLine = replyLine;
    if (!this.hasHistory) this.entries = this.entries.filter((entry) => !("file" in entry));
    const pieces = Map.groupBy(
      this.entries.filter((entry) => "file" in entry),
      ({ file }) => file,
    );
    const contents = new Map<string, Buffer>();
    for (const [file, entries] of pieces) {
      const stored = Buffer.concat(
        entries.map((one) => ("text" in one ? Buffer.from(one.text) : Buffer.from(one.base64, "base64"))),
      );
      const bytes = withoutLooseEnd(stored, layout);
      if (bytes !== stored) this.#write(file, bytes, true);
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), bytes);
      contents.set(file, bytes);
    }
    this.#marks = [];
    this.#files = new StateFiles(folder, roots, contents);
  }

  /** Takes in what the program has written, and gives it. */
  capture(): Buffer[] {
    const changes = this.#files?.changes() ?? [];
    const isMain = (file: string): boolean => file.endsWith(fill(this.#mainFile, { id: this.id ?? "" }));
    // A command has removed it. What is known of it stays, and the facts carry the rest until the next start.
    if (changes.some(({ path, isGone }) => isGone && isMain(path) && !path.endsWith("-wal"))) this.#files = undefined;
    if (!this.#files) return [];
    for (const { path: file, bytes, isWhole } of changes) {
      this.#write(file, bytes, isWhole);
      // Another file may name a call before the conversation has all that led up to it.
      if (bytes.length === 0 || !isMain(file)) continue;
      const sign = this.#replyLine;
      const replies = sign
        ? bytes
            .toString()
            .split("\n")
            .filter((line) => line.includes(sign))
        : [bytes];
      const seen = this.#marks.findLastIndex(({ text }) => replies.some((reply) => reply.includes(text)));
      const { told = 0 } = this.#marks.splice(0, seen + 1).at(-1) ?? {};
      if (told > this.#told.own) this.#add({ told, isAll: false });
    }
    return changes.map(({ bytes }) => bytes);
  }

  #write(file: string, bytes: Buffer, isWhole: boolean): void {
    if (isWhole) this.entries = this.entries.filter((entry) => !("file" in entry) || entry.file !== file);
    if (bytes.length === 0) return;
    this.#add(isUtf8(bytes) ? { file, text: bytes.toString() } : { file, base64: bytes.toString("base64") });
  }

  #add(entry: Entry): void {
    this.entries.push(entry);
    if ("fact" in entry) this.#facts.push(entry);
    if ("id" in entry) this.id = entry.id;
    if (!("told" in entry)) return;
    this.hasHistory = true;
    this.#told = { own: entry.told, all: entry.isAll ? entry.told : this.#told.all };
  }
}

/** A reply that was cut short, or taken in half written, would get every later request refused. */
function withoutLooseEnd(bytes: Buffer, { replyLine, leadingLine }: Layout): Buffer {
  if (!replyLine || !leadingLine) return bytes;
  let end = bytes.length;
  for (let at = bytes.lastIndexOf(replyLine); at >= 0; at = bytes.subarray(0, end).lastIndexOf(replyLine)) {
    const start = bytes.lastIndexOf("\n", at) + 1;
    if (!bytes.subarray(start, bytes.indexOf("\n", at) + 1 || undefined).includes(leadingLine)) break;
    end = start;
  }
  return end === bytes.length ? bytes : bytes.subarray(0, end);
}
