import { readFile, stat } from "node:fs/promises";
import { encodingOf, messageOf } from "@fairlead/internals";
import { MachineError, type MachineErrorCode } from "../errors.ts";

const MAX_FILE_BYTES = 64 * 2 ** 20;

/** Fields that are always text, so that `1.10` or `true` keeps its spelling. */
export const TEXT_FIELDS: ReadonlySet<unknown> = new Set(
  "name intent instructions input expected reference contains regex command judge".split(" "),
);

/** UTF-8, or UTF-16 with a byte order mark. Line ends become "\n", so a file has one version on every system. */
export async function readText(path: string, code: MachineErrorCode): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is over 64 MiB");
    const bytes = await readFile(path);
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    const reason = cause instanceof TypeError ? "it is not UTF-8; save it as UTF-8" : messageOf(cause);
    throw new MachineError(code, `Cannot read ${path}: ${reason}`, { cause });
  }
}

export async function readYaml(path: string, code: MachineErrorCode): Promise<unknown> {
  const [text, yaml] = await Promise.all([readText(path, code), import("yaml")]);
  const document = yaml.parseDocument(text, { merge: true });
  // YAML's warnings are refused too. They mean an unknown tag, and `command: !grep x` would lose its first word.
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw new MachineError(code, `${path}: ${problem.message.split(":\n")[0]}`, { cause: problem });
  yaml.visit(document, {
    Pair(_index, { key, value }) {
      // A price has an `input` too, and that one is a number.
      if (yaml.isScalar(key) && key.value === "modelOptions") return yaml.visit.SKIP;
      if (yaml.isScalar(key) && key.value === "files" && yaml.isMap(value)) {
        for (const { value: content } of value.items) {
          if (yaml.isScalar(content) && typeof content.value !== "string") content.value = content.source;
        }
      }
      if (!yaml.isScalar(key) || !yaml.isScalar(value) || !TEXT_FIELDS.has(key.value)) return undefined;
      if (typeof value.value === "number" || typeof value.value === "boolean") value.value = value.source;
      return undefined;
    },
  });
  try {
    // A key with nothing after it is as good as absent.
    return document.toJS({ reviver: (_key, value) => value ?? undefined }) as unknown;
  } catch (cause) {
    throw new MachineError(code, `${path}: ${messageOf(cause)}`, { cause });
  }
}
