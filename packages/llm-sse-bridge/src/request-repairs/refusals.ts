// Which of a provider's errors a plainer request may cure.
import { BridgeError } from "../errors.ts";
import { saysOverflow } from "../providers/overflow.ts";

export interface Refusal {
  message: string;
  status: number;
  /** Only leaving out images is worth a try. */
  isOfImages: boolean;
}

const WRONG_SETTING = new RegExp(
  [
    "api[ _-]?key|'tools': array too long",
    "model_not_found|(?:invalid|unknown|no such|not a valid) model\\b(?! (?:input|output|message))",
    "\\bmodel(?: id| identifier| name)?:? (?!input|output|message)(?:\\S+ )?(?:is |was |has been )?" +
      "(?:not (?:found|exist|supported)|does not exist|invalid|decommissioned)",
  ].join("|"),
  "i",
);
/** llama.cpp answers 500 when a chat template refuses a history. */
const TEMPLATE_FAILURE = /jinja|chat template|roles must alternate/i;
/** OpenRouter answers 403 for a text that its moderation has flagged. */
const MODERATION = /flagged|moderation/i;
/** For an image that the model cannot take, OpenRouter answers 404 and llama.cpp 500. */
const IMAGE_FAILURE = /\bimage|multimodal/i;

export function refusalIn(error: unknown): Refusal | undefined {
  if (!(error instanceof BridgeError)) return undefined;
  const { code, status, message, retryable } = error;
  const isOfHistory =
    (code === "provider_error" && (status === 400 || status === 422) && !retryable && !WRONG_SETTING.test(message)) ||
    (status === 500 && TEMPLATE_FAILURE.test(message)) ||
    (status === 403 && MODERATION.test(message));
  if (isOfHistory && !saysOverflow(message)) return { message, status, isOfImages: false };
  const isOfImages = status === 413 || ([404, 415, 500].includes(status) && IMAGE_FAILURE.test(message));
  return isOfImages ? { message, status, isOfImages } : undefined;
}
