// The bridge against a bare node:http pipe, both in front of the same instant mock of Chat Completions.
// Client, mock, pipe and bridge are separate processes on loopback with kept-alive connections. Calls are made one
// after another, and the client only collects bytes, so that its own work does not hide the relay's.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { race, report } from "@fairlead/bench";

interface Server {
  url: string;
  token: string;
  child: ChildProcess;
}

async function start(...args: string[]): Promise<Server> {
  const child = fork(new URL("servers.ts", import.meta.url), args);
  const [address] = (await once(child, "message")) as [Omit<Server, "child">];
  return { ...address, child };
}

const mock = await start("mock");
const [pipe, bridge] = await Promise.all([start("pipe", mock.url), start("bridge", mock.url)]);
const agent = new Agent({ keepAlive: true });
const messages = [{ role: "user", content: "Say the word two hundred times. ".repeat(30) }];

function call({ url, token }: Server, fields: object): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    request(`${url}/v1/chat/completions`, { method: "POST", headers, agent }, (response) => {
      const pieces: Buffer[] = [];
      if (response.statusCode !== 200) reject(new Error(`${url} answered ${response.statusCode}`));
      response
        .on("data", (piece: Buffer) => pieces.push(piece))
        .on("end", () => resolve(pieces))
        .on("error", reject);
    })
      .on("error", reject)
      .end(JSON.stringify({ model: "mock-1", messages, word: "word ", ...fields }));
  });
}

async function compare(work: string, stream: boolean, calls: number, atMost: number): Promise<void> {
  const answers = await Promise.all(
    [pipe, bridge].map(async (server) => Buffer.concat(await call(server, { stream }))),
  );
  if (String(answers[0]) !== String(answers[1])) throw new Error("The bridge changed a well-formed answer");
  const through = (server: Server) => async (): Promise<number> => {
    const began = performance.now();
    for (let count = 0; count < calls; count++) await call(server, { stream });
    return (performance.now() - began) / calls;
  };
  const ms = await race({ pipe: through(pipe), bridge: through(bridge) }, { rounds: 81, warmups: 50 });
  report({ work, value: ms.bridge / ms.pipe, atMost, detail: ms });
}

await compare("A call without streaming, against a bare pipe", false, 100, 1.3);
await compare("An unpaced stream of 200 chunks, against a bare pipe", true, 10, 2);

agent.destroy();
for (const { child } of [mock, pipe, bridge]) child.disconnect();
