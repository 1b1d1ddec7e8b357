import { createHash } from "node:crypto";
import { LIVE_STYLE } from "./live-style.ts";
import { STYLE } from "./style.ts";

/** The one document of `fairlead serve`. It holds no data, and its policy lets it run only `script` and call only its server. */
export function livePage(script: string): { body: string; headers: Record<string, string> } {
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  const body = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Fairlead</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<style>${STYLE}${LIVE_STYLE}</style></head><body>
<noscript>This page needs JavaScript.</noscript><div id="app"></div>
<script>${script}</script></body></html>
`;
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy.join("; "),
    "referrer-policy": "no-referrer",
    "x-dns-prefetch-control": "off",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
  return { body, headers };
}
