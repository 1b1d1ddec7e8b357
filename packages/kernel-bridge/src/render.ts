import { messageOf, readImageHeader } from "@fairlead/internals";
import type { ToolPart } from "@fairlead/tool-stream";
import type { CellResult, Display } from "./cell.ts";
import { clip } from "./clipped-output.ts";

export interface Figure {
  mimeType: string;
  /** Such as "png". */
  extension: string;
  bytes: Uint8Array;
  /** The call of the Python tool that drew it, and its place among that call's figures, from 1. */
  callId: string;
  index: number;
}

export interface RenderOptions {
  callId: string;
  maxResultBytes: number;
  maxImages: number;
  notice: string | undefined;
  onFigure?(figure: Figure): string | void | Promise<string | void>;
}

// A provider refuses a whole request for one image that is too large, or is not what it claims to be.
const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
const MAX_IMAGE_SIDE = 8000;
const IMAGE_KINDS = [
  { mimeType: "image/png", extension: "png" },
  { mimeType: "image/jpeg", extension: "jpg" },
  { mimeType: "image/gif", extension: "gif" },
  { mimeType: "image/webp", extension: "webp" },
  { mimeType: "image/svg+xml", extension: "svg" },
];

/** A cell's result as a model should see it: labelled text, then the images. */
export async function renderResult(result: CellResult, options: RenderOptions): Promise<ToolPart[]> {
  const images: ToolPart[] = [];
  const figureNotes: string[] = [];
  const shown: string[] = [];
  let value = result.repr;
  for (const display of result.displays) {
    const kind = IMAGE_KINDS.find(({ mimeType }) => display[mimeType] !== undefined);
    const isValue = result.repr !== "" && display["text/plain"] === result.repr;
    if (!kind) {
      if (isValue) value = textOf(display);
      else shown.push(textOf(display));
      continue;
    }
    const { mimeType, extension } = kind;
    const bytes = Buffer.from(display[mimeType] ?? "", extension === "svg" ? "utf8" : "base64");
    const index = figureNotes.length + 1;
    const obstacle = images.length < options.maxImages ? obstacleTo(bytes, mimeType) : "too many figures in one cell";
    if (!obstacle) images.push({ type: "image", mimeType, data: bytes.toString("base64") });
    const saved = await save({ mimeType, extension, bytes, callId: options.callId, index }, options);
    figureNotes.push(`[figure ${index}${saved}${obstacle ? `; not shown: ${obstacle}` : ""}]`);
  }
  if (result.dropped.displays > 0) figureNotes.push(`[${result.dropped.displays} displays dropped: over the limit]`);

  const sections: [label: string, text: string, droppedBytes?: number][] = [
    ["", options.notice ?? ""],
    ["[background output]\n", result.background],
    ["", result.stdout, result.dropped.stdoutBytes],
    ["[stderr]\n", result.stderr, result.dropped.stderrBytes],
    ["[displays]\n", shown.join("\n")],
    ["", figureNotes.join("\n")],
    [result.stdout || result.stderr || result.background || shown.length > 0 ? "[value]\n" : "", value],
    ["", result.error],
  ];
  const share = fairShare(
    sections.map(([, text]) => Buffer.byteLength(text)),
    options.maxResultBytes,
  );
  const text = sections
    .flatMap(([label, body, dropped]) => (body ? label + clip(body, share, dropped).trimEnd() : []))
    .join("\n");
  return [{ type: "text", text: text || "[no output]" }, ...images];
}

/** The cap on each section at which all fit the budget, so that a flood of output cannot crowd out the error. */
function fairShare(sizes: number[], budget: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  for (const [index, size] of ascending.entries()) {
    const share = Math.floor(budget / (ascending.length - index));
    if (size > share) return Math.max(share, 1);
    budget -= size;
  }
  return Math.max(1, ...sizes);
}

function textOf(display: Display): string {
  const plain = display["text/plain"];
  if (plain !== undefined && !/^<[\w.]+ object( at \w+)?>$/.test(plain)) return plain;
  const rich = ["text/markdown", "application/json", "text/latex", "text/html"].map((mime) => display[mime]);
  return rich.find(Boolean) ?? plain ?? `[${Object.keys(display).join(", ")}]`;
}

function obstacleTo(bytes: Buffer, mimeType: string): string | undefined {
  if (mimeType === "image/svg+xml") return "models cannot see SVG, so use PNG";
  const header = readImageHeader(bytes);
  if (bytes.length < 24 || header?.mimeType !== mimeType) return "it is not a valid image";
  const side = header.longestSide;
  return bytes.length > MAX_IMAGE_BYTES || side > MAX_IMAGE_SIDE ? "it is too large, so draw it smaller" : undefined;
}

async function save(figure: Figure, { onFigure }: RenderOptions): Promise<string> {
  try {
    const place = await onFigure?.(figure);
    return place ? `, saved as ${place}` : "";
  } catch (error) {
    return `, which could not be saved: ${messageOf(error)}`;
  }
}
