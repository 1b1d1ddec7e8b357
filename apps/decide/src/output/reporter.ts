import { oneLine } from "@fairlead/cli-kit";
import type { PoolEvent, Totals } from "@fairlead/primed-pool";
import { quoted } from "../input/entry.ts";
import type { Spend } from "../spend.ts";
import { failureOf, type Result } from "./record.ts";

const REDRAW_MS = 200;
/** Further failures are only in the output. */
const FAILURES_SHOWN = 5;
const QUIET_AFTER_LIMIT_MS = 10_000;

const count = (value: number): string => value.toLocaleString("en");
const percent = (share: number): string => `${Math.floor(share * 1000) / 10}%`;

/** All that goes to stderr: notices, a progress line on a terminal, and the summary. */
export class Reporter {
  rows = 0;
  failed = 0;
  #resumed = 0;
  #blockedUntil = 0;
  #limitNoticeAt = Number.NEGATIVE_INFINITY;
  #isDrawn = false;
  #shortContextTokens: number | undefined;
  readonly #start = performance.now();
  readonly #totals: () => Totals;
  readonly #spend: Spend;
  /** The names of `--keep` that no row has had so far. */
  readonly #neverKept: Set<string>;
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), REDRAW_MS).unref() : undefined;

  constructor(totals: () => Totals, spend: Spend, kept: readonly string[] = []) {
    this.#neverKept = new Set(kept);
    this.#spend = spend;
    this.#totals = totals;
  }

  onEvent(event: PoolEvent): void {
    if (event.type === "context_too_short") {
      this.#shortContextTokens = event.contextTokens;
    } else if (event.type === "limits" && event.limits.resetsAt) {
      this.#blockedUntil = event.limits.resetsAt;
      if (performance.now() - this.#limitNoticeAt < QUIET_AFTER_LIMIT_MS) return;
      this.#limitNoticeAt = performance.now();
      this.say(`rate limited until ${new Date(this.#blockedUntil).toLocaleString()}`);
    }
  }

  /** Call it just before the row is written, since stdout may be the same terminal. */
  onRow(result: Result): void {
    this.rows++;
    for (const name of this.#neverKept) if (result.item.fields?.[name] !== undefined) this.#neverKept.delete(name);
    if (result.item.earlier) this.#resumed++;
    if (process.stdout.isTTY && !result.item.earlier) this.#erase();
    const failure = failureOf(result);
    if (failure && ++this.failed <= FAILURES_SHOWN) this.say(`line ${failure.line}: ${failure.message}`);
  }

  onInputEnd(): void {
    if (this.rows === 0) this.say("the input has no rows");
    else if (this.#neverKept.size > 0) this.say(`no row has ${quoted([...this.#neverKept])}: check --keep`);
  }

  say(text: string): void {
    this.#erase();
    process.stderr.write(`fairlead: ${oneLine(text)}\n`);
  }

  end(): void {
    clearInterval(this.#timer);
    this.#erase();
    if (this.rows === 0 && this.#totals().primes === 0) return;
    const { hits, decisions, hitRate, retries, tokens } = this.#totals();
    // Only the later rows can show that a server, such as llama.cpp, has no minimum length.
    if (this.#shortContextTokens !== undefined && hits === 0) {
      const size = `about ${count(this.#shortContextTokens)} tokens`;
      this.say(`no row read the cache: the instructions and context, ${size}, are probably too short to cache`);
    }
    const rows = [
      `${count(this.rows - this.failed)} answered`,
      this.#resumed > 0 && `${count(this.#resumed)} of them earlier`,
      `${count(this.failed)} failed`,
      retries > 0 && `${count(retries)} retries`,
    ];
    const cost = this.#spend.describe();
    const seconds = ((performance.now() - this.#start) / 1000).toFixed(1);
    const cached = `${count(tokens.cacheRead)} read from the cache, ${count(tokens.cacheWrite)} written to it`;
    process.stderr.write(
      `Rows: ${rows.filter(Boolean).join(", ")}, in ${seconds} s\n` +
        `Cache hit rate: ${percent(hitRate)} (${count(hits)} of ${count(decisions)})\n` +
        `Tokens: ${cached}, ${count(tokens.input)} other input, ${count(tokens.output)} output\n` +
        (cost === undefined ? "" : `Cost: ${cost}\n`),
    );
  }

  #draw(): void {
    const { decisions, hitRate } = this.#totals();
    const waitSeconds = Math.ceil((this.#blockedUntil - Date.now()) / 1000);
    const perSecond = (decisions * 1000) / (performance.now() - this.#start);
    const pace = waitSeconds > 0 ? `rate limited for ${waitSeconds} s` : `${perSecond.toFixed(1)} a second`;
    const text = `${count(decisions + this.#resumed)} answered, ${count(this.failed)} failed, ${percent(hitRate)} cache hits, ${pace}`;
    this.#erase();
    process.stderr.write(text.slice(0, (process.stderr.columns || 80) - 1));
    this.#isDrawn = true;
  }

  #erase(): void {
    if (!this.#isDrawn) return;
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
    this.#isDrawn = false;
  }
}
