import { randomId } from "./dom.ts";

/** Keeps what is typed into a field until it has been sent: through a reload, another screen or a new token. */
export class Draft {
  readonly #field: HTMLTextAreaElement;
  readonly #key: string;

  constructor(field: HTMLTextAreaElement, key: string) {
    this.#field = field;
    this.#key = key;
    field.value = sessionStorage.getItem(`fairlead-draft:${key}`) ?? "";
    field.addEventListener("input", () => this.#keep("draft", field.value));
  }

  /** The same text gets the same id until `deliver` succeeds, so that trying again cannot send it twice. */
  async send<Result>(deliver: (id: string) => Promise<Result>): Promise<Result> {
    const [field, text] = [this.#field, this.#field.value];
    const [, triedId, triedText] =
      /^(\w+) (.*)$/s.exec(sessionStorage.getItem(`fairlead-tried:${this.#key}`) ?? "") ?? [];
    const id = (triedText === text && triedId) || randomId(16);
    this.#keep("tried", `${id} ${text}`);
    const result = await deliver(id);
    this.#keep("tried", "");
    if (field.value.startsWith(text)) field.value = field.value.slice(text.length);
    this.#keep("draft", field.value);
    return result;
  }

  #keep(kind: "draft" | "tried", text: string): void {
    const key = `fairlead-${kind}:${this.#key}`;
    sessionStorage.removeItem(key);
    try {
      if (text !== "") sessionStorage.setItem(key, text);
    } catch {
      // Text that is too large for the storage can still be sent.
    }
  }
}
