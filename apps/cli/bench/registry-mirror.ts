// A loopback npm registry that prints its port. It fetches each document once from the registry that npm is set to use.
import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const upstream = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim().replace(/\/$/, "");
const documents = new Map<string, Promise<[number, Buffer]>>();

async function download(path: string): Promise<[number, Buffer]> {
  const response = await fetch(upstream + path, { headers: { accept: "application/vnd.npm.install-v1+json, */*" } });
  return [response.status, Buffer.from(await response.arrayBuffer())];
}

const server = createServer(({ url = "/" }, response) => {
  const document = documents.get(url) ?? download(url);
  documents.set(url, document);
  document.then(
    ([status, body]) => response.writeHead(status).end(body),
    () => (documents.delete(url), response.writeHead(502).end()),
  );
}).listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
