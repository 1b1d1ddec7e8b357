import { describeInexactNumber, describeIssues, inexactNumberIn, messageOf } from "@fairlead/internals";
import { SessionHttpError } from "../errors.ts";
import type { Route } from "./routes.ts";

/** A request's body or query, checked against its route's schema. */
export async function readInput(request: Request, route: Route, maxBodyBytes: number): Promise<object> {
  if (!route.input) return {};
  const given = route.method === "post" ? await readBody(request, maxBodyBytes) : readQuery(request);
  const { data, error } = route.input.safeParse(given);
  if (!data) throw new SessionHttpError("invalid_option", describeIssues(error), { cause: error });
  return data;
}

function readQuery({ url, headers }: Request): object {
  const after = headers.get("last-event-id");
  return { ...Object.fromEntries(new URL(url).searchParams), ...(after && { after }) };
}

async function readBody({ headers, body }: Request, maxBytes: number): Promise<unknown> {
  // Another site's form can post with a user's cookies, but can set neither of these.
  const scheme = headers.get("authorization") ?? "";
  if (!/^bearer /i.test(scheme) && !/^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? ""))
    throw new SessionHttpError("unsupported_type", "Send the header Content-Type: application/json");
  const tooLarge = (): Error => new SessionHttpError("too_large", `The body is over the limit of ${maxBytes} bytes`);
  if (Number(headers.get("content-length")) > maxBytes) throw tooLarge();
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [text, bytes] = ["", 0];
  try {
    for await (const chunk of (body as ReadableStream<Uint8Array> | null)?.values({ preventCancel: true }) ?? []) {
      if ((bytes += chunk.length) > maxBytes) throw tooLarge();
      text += decoder.decode(chunk, { stream: true });
    }
    const value: unknown = bytes === 0 ? {} : JSON.parse(text + decoder.decode());
    const inexact = inexactNumberIn(text);
    if (inexact === undefined) return value;
    throw new SessionHttpError("invalid_option", `In the body, ${describeInexactNumber(inexact)}. Send it as a string`);
  } catch (cause) {
    if (cause instanceof SessionHttpError) throw cause;
    throw new SessionHttpError("invalid_option", `The body is not JSON in UTF-8: ${messageOf(cause)}`, { cause });
  }
}
