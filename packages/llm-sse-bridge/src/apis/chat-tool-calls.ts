import { asObject, asText, isObject, type JsonObject, writeExactly } from "../json.ts";
import { areWholeArguments } from "../reply.ts";
import { newCallId } from "./chat-reply.ts";

interface OpenCall {
  position: number;
  givenIndex: unknown;
  givenId: unknown;
  fields: JsonObject;
  name: string;
  text: string;
}

/** Sorts the tool-call fragments of one choice into calls, whatever a server does with `index` and `id`. */
export class ChatToolCalls {
  readonly #calls: OpenCall[] = [];
  readonly #onText: (text: string) => void;

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  /** Repairs the fragment in place, and says whether it had to. */
  add(fragment: JsonObject): boolean {
    let isChanged = false;
    const set = (target: JsonObject, key: string, value: unknown): void => {
      if (target[key] === value) return;
      target[key] = value;
      isChanged = true;
    };
    const payload = asObject(fragment.function ?? fragment.custom);
    if (isObject(payload.arguments)) set(payload, "arguments", writeExactly(payload.arguments));
    const name = asText(payload.name);
    const text = asText(payload.arguments ?? payload.input);

    let call = this.#find(fragment, name, text);
    if (!call) {
      call = {
        position: this.#calls.length,
        givenIndex: fragment.index,
        givenId: fragment.id,
        fields: {},
        name,
        text: "",
      };
      // Clients would take a second call with the same id for a continuation of the first.
      const isTaken = this.#calls.some(({ fields }) => fields.id === fragment.id);
      this.#calls.push(call);
      if (!fragment.id || isTaken) set(fragment, "id", newCallId());
      if (!fragment.type) set(fragment, "type", fragment.custom ? "custom" : "function");
    } else if (fragment.id) {
      set(fragment, "id", call.fields.id);
    }
    set(fragment, "index", call.position);
    for (const key in fragment) if (fragment[key] && key !== "index") call.fields[key] ??= fragment[key];
    call.name ||= name;
    call.text += text;
    this.#onText(text || name);
    return isChanged;
  }

  /** The calls, in the form that they have in an unstreamed reply. */
  list(): JsonObject[] {
    return this.#calls.map(({ fields, name, text }) =>
      fields.custom
        ? { ...fields, custom: { ...asObject(fields.custom), name, input: text } }
        : { ...fields, function: { ...asObject(fields.function), name, arguments: text } },
    );
  }

  /** The call that a fragment continues. */
  #find({ index, id }: JsonObject, name: string, text: string): OpenCall | undefined {
    const candidates = index == null ? this.#calls : this.#calls.filter((call) => call.givenIndex === index);
    const latest = candidates.at(-1);
    if (!latest)
      return name || !id ? undefined : this.#calls.findLast((call) => call.givenId === id || call.fields.id === id);
    if (id) {
      const same = candidates.findLast((call) => call.givenId === id || call.fields.id === id);
      // Some servers give every fragment a new id; only a name starts a call.
      return same ?? (name && latest.name ? undefined : latest);
    }
    if (!name || !latest.name) return latest;
    const startsAnother = name !== latest.name || (text.startsWith("{") && areWholeArguments(latest.text));
    return startsAnother ? undefined : latest;
  }
}
