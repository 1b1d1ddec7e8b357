import { asText, type JsonObject } from "../json.ts";

const [OPENING, CLOSING] = ["<think>", "</think>"];

/** A server with no parser for its model's reasoning leaves that at the start of the content, between tags. */
export class ThinkTags {
  #place: "start" | "inside" | "after" | "answer" = "start";
  /** What may be the start of a tag. */
  #held = "";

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
      if (!isParsed && start.startsWith(OPENING)) [this.#place, text] = ["inside", start.slice(OPENING.length)];
      else if (!isParsed && !isLast && OPENING.startsWith(start)) [this.#held, text] = [text, ""];
      else this.#place = "answer";
    }
    if (this.#place === "inside") {
      const end = text.indexOf(CLOSING);
      const open = text.lastIndexOf("<");
      if (end >= 0) [this.#place, reasoning, text] = ["after", text.slice(0, end), text.slice(end + CLOSING.length)];
      else if (!isLast && open >= 0 && CLOSING.startsWith(text.slice(open)))
        [reasoning, this.#held, text] = [text.slice(0, open), text.slice(open), ""];
      else [reasoning, text] = [text, ""];
    }
    if (this.#place === "after" && (text = text.trimStart()) !== "") this.#place = "answer";
    if (reasoning) message.reasoning_content = asText(message.reasoning_content) + reasoning;
    if (text !== given) message.content = text;
    return reasoning !== "" || text !== given;
  }
}
