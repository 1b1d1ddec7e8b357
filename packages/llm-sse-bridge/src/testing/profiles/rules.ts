import { asObjects, type JsonObject } from "../../json.ts";
import { type Mismatch, pairingMismatch } from "../history.ts";
import { type Call, callsOf, type Image, imagesOf, messagesOf, schemasIn, type Tool, toolsOf } from "./parts.ts";
import { readPicture } from "./picture.ts";
import type { Finding, Rule } from "./profile.ts";

// Each function makes a rule from a provider's own test or wording.

export function firstFinding<T>(items: readonly T[], check: (item: T, index: number) => Finding): Finding {
  for (const [index, item] of items.entries()) {
    const finding = check(item, index);
    if (finding) return finding;
  }
  return undefined;
}

export function eachMessage(check: (message: JsonObject, at: number, all: JsonObject[]) => Finding): Rule {
  return ({ body }) => {
    const all = messagesOf(body);
    return firstFinding(all, (message, at) => check(message, at, all));
  };
}

export function eachCall(check: (call: Call) => Finding): Rule {
  return ({ body }) => firstFinding(callsOf(body), check);
}

export function eachTool(check: (tool: Tool) => Finding): Rule {
  return ({ body }) => firstFinding(toolsOf(body), check);
}

export function eachSchema(check: (node: JsonObject, path: string[], tool: Tool) => Finding): Rule {
  return eachTool((tool) => firstFinding(schemasIn(tool.schema), ({ node, path }) => check(node, path, tool)));
}

/** `known` has a space between names. */
export function unknownKey(object: JsonObject, known: string): string | undefined {
  const names = known.split(/\s+/);
  return Object.keys(object).find((key) => !names.includes(key));
}

export function onlyFields(known: string, word: (field: string, value: unknown) => Finding): Rule {
  return ({ body }) => {
    const field = unknownKey(body, known);
    return field !== undefined && word(field, body[field]);
  };
}

export function maxTools(limit: number, word: (count: number) => Finding): Rule {
  return ({ body }) => {
    const { length } = asObjects(body.tools);
    return length > limit && word(length);
  };
}

/** Refuses an inline image that is cut or of no known format. A type in `unread` is taken on trust. */
export function wholeImages(word: (image: Image) => Finding, unread: string[] = []): Rule {
  return ({ body }) =>
    firstFinding(
      imagesOf(body),
      (image) => image.data !== undefined && !unread.includes(image.type) && !readPicture(image.data) && word(image),
    );
}

/** A mismatch with no wording here is still refused, in the scripted model's own words. */
export function paired(words: Partial<Record<Mismatch["kind"], (id: string) => Finding>>): Rule {
  return ({ history }) => {
    const mismatch = pairingMismatch(history);
    return mismatch && words[mismatch.kind]?.(mismatch.id);
  };
}

/** Finds half a surrogate pair in the body's JSON, where it can only be an escape. */
export function wellFormed(word: (half: "high" | "low", offset: number) => Finding): Rule {
  return ({ rawBody }) => {
    // Whole pairs and escaped backslashes are matched too, so that the search steps over them.
    for (const match of rawBody.matchAll(/\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud([89a-f])../gi)) {
      if (match[1]) return word(/[89ab]/i.test(match[1]) ? "high" : "low", match.index);
    }
    return undefined;
  };
}

export function firstRepeat<T>(items: T[], keyOf: (item: T) => unknown): T | undefined {
  const seen = new Set<unknown>();
  return items.find((item) => seen.size === seen.add(keyOf(item)).size);
}
