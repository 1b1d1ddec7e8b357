// 20 owners, with two sessions each, order and approve charges without a pause. Each request goes to a random server.
// Every process is replaced after SIGTERM, and then processes are killed. First with two servers in front of three
// workers, and then with three servers that host the sessions themselves. Only the model is scripted.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { listSessions, readSession, readSpending, type StoredEvent } from "@fairlead/live-session/host";
import { type ScriptedRequest, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { createSessionClient } from "../src/client.ts";
import type { NodeOptions } from "./support/node.ts";
import { type ProductNode, startNode } from "./support/start-node.ts";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 6);
const OWNERS = Array.from({ length: 20 }, (_, index) => `owner-${index}`);
/** In dollars, of which a model call costs about one. Half of the owners run out, early or late. */
const BUDGETS = Object.fromEntries(OWNERS.slice(10).map((owner, index) => [owner, 0.9 + 3 * index]));
/** Every request is billed with nearly all the output that it allows, even one that is cut off before its first word. */
const OUTPUT_TOKENS = 199;
const tokensOf = ({ rawBody }: ScriptedRequest): number => Math.floor(rawBody.length / 5);
const costOf = (request: ScriptedRequest): number => ((tokensOf(request) + OUTPUT_TOKENS) * 2000) / 1e6;

const pick = <Item>(items: Item[]): Item => items[Math.floor(Math.random() * items.length)] as Item;
const orderOf = ({ history }: ScriptedRequest): string =>
  String(history.findLast(({ role }) => role === "user")?.text.match(/owner-\S+$/));

async function trial(label: string, url: string, roles: NodeOptions["role"][]): Promise<void> {
  const model = await startScriptedModel({
    script(request) {
      const usage = { inputTokens: tokensOf(request), outputTokens: OUTPUT_TOKENS };
      const reply = { text: "One moment, please", usage, delayMs: 300, chunkChars: 30, chunkDelayMs: 10 };
      const input = { order: orderOf(request), needsApproval: orderOf(request).endsWith("3") };
      return request.history.at(-1)?.role === "user"
        ? { ...reply, toolCalls: [{ name: "charge", arguments: input }] }
        : reply;
    },
  });
  const charges: { order: string; idempotencyKey: string }[] = [];
  const bank = createServer((request, response) => {
    const note = (charge: unknown): unknown => charges.push(charge as (typeof charges)[number]);
    void json(request).then(note, () => {});
    setTimeout(() => response.end(), 400);
  });
  await once(bank.listen(0, "127.0.0.1"), "listening");
  const chargeUrl = `http://127.0.0.1:${(bank.address() as AddressInfo).port}`;
  const nodes: ProductNode[] = [];
  for (const role of roles)
    nodes.push(await startNode({ role, url, modelUrl: model.baseUrl, chargeUrl, budgets: BUDGETS }));
  const servers = nodes.filter(({ options }) => options.role !== "worker").map((node) => node.url);
  const balance = (request: Request): Promise<Response> =>
    fetch(new Request(request.url.replace("http://any", pick(servers)), request));
  const clientOf = (token: string) =>
    createSessionClient({ url: "http://any", token, fetch: balance, retryMs: 120_000 });

  let [isOver, words, killsBeganAt] = [false, 0, Number.POSITIVE_INFINITY];
  const signal = AbortSignal.timeout(180_000 + KILLS * 30_000);
  async function shop(owner: string, name: string): Promise<{ name: string; sent: string[]; seen: StoredEvent[] }> {
    const client = clientOf(owner);
    const [sent, seen] = [[`${name}/0`], [] as StoredEvent[]];
    await client.create({ name, message: `${name}/0` });
    for await (const event of client.events(name, { signal })) {
      if (event.type === "text_delta") words++;
      if ("seq" in event) seen.push(event);
      if (event.type === "wait_opened") await client.answer(name, event.id, true);
      if (event.type !== "result") continue;
      assert.ok(event.reason === "completed" || (event.reason === "budget" && owner in BUDGETS), event.error);
      const { sessions } = await client.list();
      assert.ok(
        sessions.some((one) => one.name === name),
        "an owner's session is listed",
      );
      for (const one of sessions) assert.ok(one.name.startsWith(`${owner}.`), "no owner sees another's session");
      const other = pick(OWNERS.filter((one) => one !== owner));
      const foreign = pick([`${other}.a`, `${hash("sha256", other).slice(0, 16)}-${other}.a`]);
      await assert.rejects(
        pick([() => client.history(foreign), () => client.send(foreign, "hi"), () => client.abort(foreign)])(),
        { code: "not_found" },
      );
      if (isOver || event.reason === "budget") break;
      await sleep(Math.random() * 1000);
      sent.push(`${name}/${sent.length}`);
      await client.send(name, String(sent.at(-1)));
    }
    return { name, sent, seen };
  }

  async function replace(index: number, stop: "SIGTERM" | "SIGKILL"): Promise<void> {
    await sleep(1000 + Math.random() * 2000);
    const node = nodes[index] as ProductNode;
    await node.stop(stop);
    nodes[index] = await startNode(node.options);
  }
  async function disturb(): Promise<void> {
    for (const index of nodes.keys()) await replace(index, "SIGTERM");
    killsBeganAt = Date.now();
    for (let kill = 0; kill < KILLS; kill++) await replace(kill % nodes.length, "SIGKILL");
    isOver = true;
  }
  const shopping = Promise.all(OWNERS.flatMap((owner) => ["a", "b"].map((part) => shop(owner, `${owner}.${part}`))));
  const [sessions] = await Promise.all([shopping, disturb()]);
  await Promise.all(nodes.map((node) => node.stop("SIGTERM")));

  const store = await openPostgresStore({ url });
  const charged = new Set(charges.map(({ order }) => order));
  assert.equal(charged.size, charges.length, "no tool runs twice");
  assert.equal(new Set(charges.map(({ idempotencyKey }) => idempotencyKey)).size, charges.length, "no key is shared");
  const storedNames = (await listSessions(store)).map(({ name }) => name);
  let unknown = 0;
  for (const { name, sent, seen } of sessions) {
    const stored = await Array.fromAsync(readSession(store, storedNames.find((one) => one.endsWith(name)) ?? name));
    const through = stored.findLastIndex(({ type }) => type === "result") + 1;
    assert.deepEqual(seen, stored.slice(0, through), "each event arrives once");
    assert.deepEqual(
      stored.flatMap((event) => (event.type === "user_message" ? event.text : [])),
      sent,
      "each message arrives once",
    );
    let order = "";
    for (const event of stored) {
      if (event.type === "user_message") order = event.text;
      if (event.type !== "tool_result") continue;
      if (!event.isError) assert.ok(charged.has(order), "a call with a result has run");
      else assert.ok(++unknown && event.at > killsBeganAt, "a rolling restart cuts no call short");
    }
  }
  const spent = sessions.filter(({ seen }) =>
    seen.some((event) => event.type === "result" && event.reason === "budget"),
  );
  for (const owner of OWNERS) {
    const costs = model.requests.filter((request) => orderOf(request).startsWith(`${owner}.`)).map(costOf);
    const billed = costs.reduce((sum, cost) => sum + cost, 0);
    const bound = (BUDGETS[owner] ?? 1e9) + Math.max(...costs);
    assert.ok(billed <= bound, `${owner} passed its budget by more than one call: ${billed}`);
    const { requests, cost } = await readSpending(store, owner);
    assert.ok(requests >= costs.length && cost >= billed - 1e-6, "each call is on its owner's account");
  }
  assert.ok(spent.length > 0 && words > 0, "budgets ran out, and words came through");
  console.log(
    `${label}: ${charges.length} charges, ${unknown} of unknown outcome after ${KILLS} kills; ${words} words; ${spent.length} sessions out of budget`,
  );
  bank.close().closeAllConnections();
  await Promise.all([store.close(), model.close()]);
}

if (hasPostgres()) {
  const postgres = await startPostgres();
  await trial("Two servers and three workers", await postgres.createDatabase(), [
    "worker",
    "front",
    "worker",
    "front",
    "worker",
  ]);
  await trial("Three servers that host", await postgres.createDatabase(), ["host", "host", "host"]);
  await postgres.close();
} else console.log("Skipped, since PostgreSQL is not installed");
