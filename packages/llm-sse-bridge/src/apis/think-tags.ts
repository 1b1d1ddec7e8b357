import { asText, type JsonObject } from "../json.ts";

const TAGS = [
  ...["think", "thinking", "thought", "seed:think"].map((name) => [`<${name}>`, `</${name}>`] as const),
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
] as const;

/** A server with no parser for its model's reasoning leaves that at the start of the content, between tags. */
export class ThinkTags {
  #place: "start" | "inside" | "after" | "answer" = "start";
  /** What may be the start of a tag. */
  #held = "";
  #closing = "";

  /** Moves the reasoning of a delta or message to its own field, in place, and says whether anything changed. */
  sort(message: JsonObject, isLast: boolean): boolean {
    if (this.#place === "answer") return false;
    const given = asText(message.content);
    let [text, reasoning] = [this.#held + given, ""];
    this.#held = "";
    if (this.#place === "start") {
      const start = text.trimStart();
      // Where the server does parse reasoning, a tag in the content is the model's own text.
      const isParsed = Boolean(message.reasoning_content || message.reasoning || message.reasoning_text);
      const tags = isParsed ? undefined : TAGS.find(([opening]) => start.startsWith(opening));
      if (tags) [this.#place, this.#closing, text] = ["inside", tags[1], start.slice(tags[0].length)];
      else if (!isParsed && !isLast && TAGS.some(([opening]) => opening.startsWith(start)))
        [this.#held, text] = [text, ""];
      else this.#place = "answer";
    }
    if (this.#place === "inside") {
      const closing = this.#closing;
      const end = text.indexOf(closing);
      const open = text.lastIndexOf(closing.charAt(0));
      if (end >= 0) [this.#place, reasoning, text] = ["after", text.slice(0, end), text.slice(end + closing.length)];
      else if (!isLast && open >= 0 && closing.startsWith(text.slice(open)))
        [reasoning, this.#held, text] = [text.slice(0, open), text.slice(open), ""];
      else [reasoning, text] = [text, ""];
    }
    if (this.#place === "after" && (text = text.trimStart()) !== "") this.#place = "answer";
    if (reasoning) message.reasoning_content = asText(message.reasoning_content) + reasoning;
    if (text !== given) message.content = text;
    return reasoning !== "" || text !== given;
  }
}
