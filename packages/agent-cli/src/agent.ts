// The adapter between a session and the program, which is started once for each message.
import type { AgentAdapter, AgentMessage, AgentSetup } from "@fairlead/live-session/runner";
import { BridgeError, type Upstream } from "@fairlead/llm-sse-bridge";
import type { ChildExit } from "@fairlead/sandbox";
import type { Write, WriteListener } from "@fairlead/tool-stream";
import { type Call, Calls } from "./calls.ts";
import { gate } from "./gate.ts";
import type { AgentProfile } from "./profile.ts";
import { describeExit, type Plan, type Program, startProgram, stateOf } from "./program.ts";
import { Transcript } from "./transcript.ts";
import type { RequestKind, Watch } from "./watch.ts";
import { type Writer, Writers } from "./writers.ts";

const STOP_GRACE_MS = 500;
const AFTER_REFUSAL = "A tool call of yours was refused, as the list above says. Go on from there.";
/** Under isolation, death by a signal shows as a status above this. */
const LAST_OWN_STATUS = 128;

export interface AgentHost {
  plan: Plan;
  hide: Watch["hide"];
  onWrite: WriteListener | undefined;
  /** A call is at work until `ended`. Gives the listener for its own writes, if it may make any. */
  onCall(this: void, callId: string, ended: Promise<unknown>): WriteListener | undefined;
  /** The program was killed. The session is to go on as after the loss of any runner. */
  onKilled(this: void): void;
  onExited(this: void): void;
}

export interface Run extends PromiseWithResolvers<void> {
  /** The message, until the program has taken it. */
  text: string | undefined;
  isAborted?: boolean;
}

interface Running extends Program {
  /** Resolves once its exit has been dealt with. */
  ended: Promise<void>;
  writers: Writers;
  /** Why the host has told it to go. */
  end?: "stopped" | "restarted";
}

export class CliAgent implements AgentAdapter, Watch {
  readonly announcesCalls = true;
  readonly resumesByPrompt = true;
  readonly profile: AgentProfile;
  readonly isBridged: boolean;
  hooksPrompts = false;
  hooksCalls = false;
  record!: Transcript;
  calls!: Calls;
  protected readonly host: AgentHost;
  protected run: Run | undefined;
  protected program: Running | undefined;
  protected said: string | undefined;
  protected readonly setup: AgentSetup;

  constructor(setup: AgentSetup, host: AgentHost) {
    this.setup = setup;
    this.host = host;
    this.profile = host.plan.profile;
    this.isBridged = host.plan.login === undefined;
    this.restore([]);
  }

  get isHooked(): boolean {
    return this.hooksCalls;
  }

  /** For the program's requests. */
  get upstream(): Upstream {
    const { upstream } = this.setup.endpoint;
    return { ...upstream, call: gate(upstream, this) };
  }

  transcript(): readonly unknown[] {
    return this.record.entries;
  }

  restore(entries: readonly unknown[]): void {
    this.record = new Transcript(entries);
    this.calls = new Calls(this.setup.runTool, this.profile, this.record, this.#onAdmitted.bind(this));
  }

  answer(): string | undefined {
    // After a failure, an empty answer would keep the last reply out of the result.
    return this.said || undefined;
  }

  async prompt(message: AgentMessage): Promise<void> {
    const run = this.beginRun(message.text);
    const images = (message.parts ?? []).filter((part) => part.type === "image");
    const named = images.map(
      ({ mimeType, data }, at) =>
        [`images/${at + 1}.${/\w*$/.exec(mimeType)?.[0]}`, Buffer.from(data, "base64")] as const,
    );
    const { inside } = stateOf(this.host.plan.sandbox);
    const paths = named.map(([name]) => `\n[The image is in ${inside}/${name}]`).join("");
    await this.stop("stopped");
    if (run.isAborted) return this.endRun();
    this.start(this.record.untold() + message.text + paths, Object.fromEntries(named));
    return run.promise;
  }

  abort(): void {
    if (this.run) this.run.isAborted = true;
    void this.stop("stopped");
  }

  close(): Promise<void> {
    return this.stop("stopped");
  }

  async enter(_text?: string): Promise<void> {
    this.requireRun();
  }

  protected requireRun(): void {
    const { run } = this;
    if (!run || run.isAborted || this.program?.end)
      throw new BridgeError("provider_error", "No run is under way", { status: 400 });
    // From here on the message may be in a checkpoint, and so counts as delivered.
    if (run.text !== undefined) this.record.addFact("user", run.text);
    run.text = undefined;
  }

  async onPrompt(_text: string): Promise<string> {
    await this.enter();
    return "";
  }

  async onRequest(_kind: RequestKind, _thread: string, _lastUserText: string | undefined): Promise<void> {
    await this.enter();
  }

  onQuiet(kind: RequestKind, _thread: string): void {
    // The session has the answer, in that reply.
    if (kind === "turn") this.said ??= "";
  }

  onFailure(_kind: RequestKind, _thread: string, _error: BridgeError, _willRetry: boolean): void {}

  onGivenUp(): void {}

  onStop(answer: string, _hasSubagents: boolean): void {
    this.said = answer;
  }

  hide(): Promise<void> {
    return this.host.hide();
  }

  restart(): Promise<void> {
    return this.stop("restarted");
  }

  /** For a stand-in. What the user's command writes goes to the latest call, as the program's own writes do. */
  async runCommand(request: string, gone: AbortSignal): Promise<number> {
    const { program } = this;
    if (!program) throw new Error("The program has ended");
    return program.runCommand(
      request,
      gone,
      this.#listener(() => program.writers.latest),
    );
  }

  protected beginRun(text: string): Run {
    this.said = undefined;
    return (this.run = { ...Promise.withResolvers<void>(), text });
  }

  protected endRun(error?: Error): void {
    const { run } = this;
    this.run = undefined;
    this.hooksPrompts = false;
    if (error) run?.reject(error);
    else run?.resolve();
  }

  protected start(prompt: string | undefined, files?: Record<string, Buffer>): void {
    const { plan } = this.host;
    const writers = new Writers((mark) => program.child.mark(mark));
    const onWrite = this.#listener((write) => writers.of(write));
    this.hooksPrompts = this.hooksCalls = false;
    const program = startProgram(
      plan,
      { transcript: this.record, prompt, instructions: this.setup.system, onWrite },
      files,
    );
    const ended = program.exited
      .then((exit) => this.#onExit(exit, running))
      .catch((error: Error) => this.endRun(error));
    const running: Running = { ...program, ended, writers };
    this.program = running;
  }

  /** Resolves once it has gone, with all that it started. */
  protected async stop(end: "stopped" | "restarted"): Promise<void> {
    const { program } = this;
    if (!program) return;
    if (program.end !== "stopped") program.end = end;
    program.job?.signal("SIGTERM");
    program.child.kill("SIGTERM");
    await program.child.stop({ graceMs: STOP_GRACE_MS });
    if (end === "stopped") await program.ended;
  }

  /** The program has ended by itself, and was not killed. */
  protected onFinished(code: number | null, { output }: Program): void {
    if (code !== 0) return this.endRun(new Error(describeExit(this.profile.name, code, output)));
    // The message is still here if neither a hook nor a request has shown that the program took it.
    if (this.run?.text?.startsWith("/") === false) {
      const problem = this.isBridged
        ? "never asked the model"
        : "fired no hook, so any calls were neither approved nor journalled. Turn its hooks on";
      return this.endRun(new Error(`${this.profile.name} ${problem}. ${describeExit("It", code, output)}`));
    }
    // A run with no reply, as for one of the program's own commands, has only what it printed.
    this.said ??= output.stdout.trim();
    this.endRun();
  }

  /** Between runs a terminal UI writes for its user, as with a command that they type, or their editor. */
  #listener(writerOf: (write: Write) => Writer | undefined): WriteListener | undefined {
    const heard = this.host.onWrite;
    return heard && ((write) => (writerOf(write)?.willWrite ?? (this.run && heard))?.(write));
  }

  #onAdmitted({ id, input }: Call, callId: string, ended: Promise<unknown>): Call["onStart"] {
    const [willWrite, writers] = [this.host.onCall(callId, ended), this.program?.writers];
    if (!willWrite || !writers) return undefined;
    const writer = { id, input, willWrite };
    writers.begin(writer);
    void ended.then(() => writers.end(writer));
    return () => writers.begin(writer);
  }

  async #onExit({ code, signal }: ChildExit, program: Running): Promise<void> {
    const { record, calls } = this;
    this.host.onExited();
    if (!program.end && (signal !== null || (code ?? 0) > LAST_OWN_STATUS)) {
      this.program = undefined;
      return this.host.onKilled();
    }
    try {
      const isInGoodOrder = !program.end && code === 0 && calls.open().length === 0;
      const ending = calls.endAll();
      // A program that was cut off may have written half a reply, which its provider would refuse. The facts have the rest.
      if (isInGoodOrder) record.capture();
      if (isInGoodOrder && (record.id !== undefined || !this.profile.idHeader)) record.tellAll();
      await ending;
    } finally {
      this.program = undefined;
    }
    if (program.end === "restarted") this.start(record.untold() + AFTER_REFUSAL);
    else if (!program.end) this.onFinished(code, program);
    else if (this.run?.isAborted) this.endRun();
  }
}
