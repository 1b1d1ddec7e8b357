// dsh's tools as functions in a cell. Each call goes through dsh's own pipeline, and so through its permission checks.
import type { Tool } from "@fairlead/tool-stream";
import { showAfter } from "./blocks.ts";
import type { Agent, Block, Call, CallResult, DshContext, RunningCall, ToolSchema } from "./dsh.ts";
import { dispatchEventOf } from "./versions.ts";

export const PYTHON = "python";
/** The one tool of dsh's Code Mode. Only a model may call it. */
export const RUN_CODE = "run_code";
const MAX_LOGGED_CHARS = 8000;
const MAX_SHAPE_DEPTH = 3;
const MAX_IMAGE_RESULTS = 8;

export type DescribedTool = Omit<Tool, "execute">;

/** With `isBrief`, the model has each tool's own description already, so only what it returns is added. */
export function describeCellTools(dsh: DshContext, agent: Agent | undefined, isBrief: boolean): DescribedTool[] {
  const describe = ({ name, description, parameters }: ToolSchema): DescribedTool => {
    const returns = `Returns ${shapeOf(dsh.tools.get(name, agent)?.output.schema, MAX_SHAPE_DEPTH)}`;
    if (!isBrief) return { name, description: `${description}\n${returns}`, inputSchema: parameters };
    const withoutNotes = JSON.stringify(parameters, (key, value: unknown) =>
      key === "description" && typeof value === "string" ? undefined : value,
    );
    return { name, description: returns, inputSchema: JSON.parse(withoutNotes) as Tool["inputSchema"] };
  };
  return dsh.tools
    .schemas(agent)
    .filter(({ name }) => name !== PYTHON && name !== RUN_CODE)
    .map(describe);
}

/** The tool calls of one cell. They overlap only where dsh marks them as parallel, like the calls in a model's reply. */
export class CellCalls {
  readonly #dsh: DshContext;
  readonly #cell: RunningCall;
  readonly #event: string;
  readonly #underWay = new Set<Promise<unknown>>();
  #lastExclusive: Promise<unknown> = Promise.resolve();
  #count = 0;
  #imageResults = 0;

  constructor(dsh: DshContext, cell: RunningCall) {
    this.#dsh = dsh;
    this.#cell = cell;
    this.#event = cell.agent ? dispatchEventOf(cell.agent) : "";
  }

  tools(): Tool[] {
    return describeCellTools(this.#dsh, this.#cell.agent, false).map((tool) => ({
      ...tool,
      execute: (input, { signal }) => this.#call(tool.name, input, signal),
    }));
  }

  /** dsh needs every call to have ended before the cell's own result. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  async #call(name: string, input: unknown, signal: AbortSignal): Promise<unknown> {
    const { callId, rootCallId, agent, token: parent } = this.#cell;
    const call = {
      callId: `${callId}:python:${++this.#count}`,
      rootCallId,
      name,
      arguments: input,
      agent,
      parent,
      signal,
    };
    const isParallel = this.#dsh.tools.executionMode(call).kind === "parallel";
    const running = Promise.allSettled(isParallel ? [this.#lastExclusive] : this.#underWay).then(() => this.#run(call));
    if (!isParallel) this.#lastExclusive = running;
    this.#underWay.add(running);
    const { isError, error, value } = await running.finally(() => this.#underWay.delete(running));
    if (isError) throw new Error(error?.message);
    return value;
  }

  /** dsh's log and web page show a nested call through these two events. */
  async #run(call: Call): Promise<CallResult> {
    const cell = this.#cell;
    const { callId: subCallId, rootCallId, name, arguments: input } = call;
    call.signal.throwIfAborted();
    const logged = { rootCallId, parentCallId: cell.callId, subCallId, name, arguments: input };
    cell.agent?.session.append(`${this.#event}-start`, logged);
    const result = await this.#dsh.tools.execute(call);
    const content = result.content.map((block) =>
      block.type === "text" ? { ...block, text: block.text.slice(0, MAX_LOGGED_CHARS).toWellFormed() } : block,
    );
    cell.agent?.session.append(this.#event, { ...logged, isError: result.isError, content });
    if (!result.isError && result.content.some(({ type }) => type === "image")) this.#showImages(result.content);
    for (const message of result.additionalContexts ?? []) cell.deferContext(message);
    if (result.concludesTurn) cell.concludeTurn();
    return result;
  }

  /** Python gets only a tool's JSON value, which does not hold its images. */
  #showImages(content: Block[]): void {
    if (++this.#imageResults <= MAX_IMAGE_RESULTS) showAfter(this.#cell, content);
    else if (this.#imageResults === MAX_IMAGE_RESULTS + 1) {
      const text = `[Further images are not shown: the limit is ${MAX_IMAGE_RESULTS} tool results with images for each cell]`;
      showAfter(this.#cell, [{ type: "text", text }]);
    }
  }
}

interface Shape {
  type?: string;
  const?: unknown;
  oneOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
}

/** Such as `{path: string, lines?: [string]}`, which costs far fewer tokens than the schema. */
function shapeOf(schema: Shape | undefined, depth: number): string {
  const { type = "JSON", oneOf, items, properties, required = [] } = schema ?? {};
  if (schema?.const !== undefined) return JSON.stringify(schema.const);
  if (oneOf) return oneOf.map((option) => shapeOf(option, depth)).join(" | ");
  if (items) return `[${shapeOf(items, depth)}]`;
  if (!properties || depth === 0) return type;
  const fields = Object.entries(properties).map(
    ([key, field]) => `${key}${required.includes(key) ? "" : "?"}: ${shapeOf(field, depth - 1)}`,
  );
  return `{${fields.join(", ")}}`;
}
