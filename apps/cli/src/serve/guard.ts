import { createHash, timingSafeEqual } from "node:crypto";

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/**
 * Why a request is refused, if it is. Another site's name can be made to point at loopback, so `Host` must be loopback's
 * own; its port may be a tunnel's. A page of another origin may not call at all.
 */
export function findForeign({ headers }: Request, publicOrigin: string | undefined): string | undefined {
  const [host, origin] = [headers.get("host") ?? "", headers.get("origin")];
  const isLoopback = LOOPBACK_HOST.test(host);
  if (!isLoopback && !(publicOrigin && host === new URL(publicOrigin).host))
    return "This server does not answer under that Host; see --origin";
  if (origin !== null && origin !== publicOrigin && !(isLoopback && origin === `http://${host}`))
    return "This server does not answer pages of that Origin; see --origin";
  return undefined;
}

export function hasToken({ headers }: Request, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? ""), digest(token));
}
