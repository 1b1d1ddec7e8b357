// Two sessions and a user take turns at random commands in one folder, while a call of each session is under way. In a
// round, each has its own entries and its own lines of the shared files, so their commands give the same in any order.
// What the folder should be with a session undone is then found by running the others' commands in a copy.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { probeTracing } from "@fairlead/sandbox";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { seeded } from "../../snapshots/test/support/trees.ts";
import { fingerprint, project, sh, startHost } from "./support/project.ts";

const canTrace = (await probeTracing()).available;
const SEED = Number(process.env.FAIRLEAD_SEED ?? 1);
const ACTORS = ["s", "t", "user"];
const SESSIONS = ["s", "t"];
/** Each `deps` is ignored. */
const COMMON = [".", "app", "deps", "app/deps"];
const START = `mkdir app/deps; seq 1 3 | tee shared > app/shared
  for at in ${COMMON.join(" ")}; do for n in 1 2 3; do
    mkdir -p $at/e$n/deps; echo $at $n | tee $at/ef$n $at/e$n/e $at/e$n/deps/e
  done; done`;

async function play(seed: number, env = {}) {
  const random = seeded(seed);
  const pick = <T>(items: T[]) => items[random(items.length)]!;
  const { root, top, options, historyOf } = await project(START);
  const find = (args: string) => sh(top, `find ${args}`).split("\n").filter(Boolean).sort();
  let count = 0;

  function commandOf(actor: string, owned: string[]): string {
    const existing = owned.filter((path) => sh(top, `ls -d ${path} 2>/dev/null || true`));
    const [files, folders] = ["f", "d"].map((type) =>
      existing.length > 0 ? find(`${existing.join(" ")} -type ${type}`) : [],
    );
    const [file, any, text] = [pick(files), pick([...files, ...folders]), `${actor}${++count}`];
    const fresh = `${pick([...COMMON, pick(folders) ?? "."])}/e${count}x`;
    if (COMMON.includes(fresh.slice(0, fresh.lastIndexOf("/")))) owned.push(fresh);
    const isApart = any && !fresh.startsWith(`${any}/`);
    const [shared, line] = [pick(["shared", "app/shared"]), `${ACTORS.indexOf(actor) + 1}s/.*/${text}/`];
    return pick(
      [
        `echo ${text} > ${fresh}`,
        `mkdir -p ${fresh}/deps; echo ${text} > ${fresh}/deps/e`,
        `ln -s ${text} ${fresh}`,
        `sed -i '${line}' ${shared}`,
        `x=$(sed '${line}' ${shared}); echo "$x" > ${shared}`,
        file && `echo ${text} > ${file}`,
        file && `echo ${text} >> ${file}`,
        file && `sed -i s/^/${text}/ ${file}`,
        file && `chmod ${pick(["600", "755"])} ${file}`,
        file && pick(files) !== file && `mv ${pick(files.filter((other) => other !== file))} ${file}`,
        any && `rm -r ${any}`,
        any && `rm -r ${any}; echo ${text} > ${any}`,
        isApart && `mv ${any} ${fresh}`,
        isApart && `mv ${any} ${fresh}`,
        isApart && `cp -a ${any} ${fresh}`,
      ].filter(Boolean),
    );
  }

  for (let round = 0; round < 2; round++) {
    const [start, orders] = [join(root, `start-${round}`), join(root, `orders-${round}`)];
    sh(root, `cp -a repo ${start}`);
    mkdirSync(orders);
    const entries = Object.groupBy(find(`${COMMON.join(" ")} -mindepth 1 -maxdepth 1 -name 'e*'`), () => pick(ACTORS));
    const turns = { s: 0, t: 0 };
    const hosts = new Map(
      SESSIONS.map((name) => {
        const next = `${orders}/${name}$((n += 1))`;
        const obey = `while at=${next}; until [ -e $at ]; do sleep 0.005; done; sh -e $at; do : > $at.done; done`;
        return [name, startHost({ ...options, name, writable: [orders] }, obey, env)];
      }),
    );
    const order = (name: string, command: string) => {
      const path = join(orders, `${name}${++turns[name]}`);
      writeFileSync(`${path}.new`, command);
      renameSync(`${path}.new`, path);
      return () => existsSync(`${path}.done`);
    };
    for (const name of SESSIONS) await until(order(name, "true"));

    const done: [actor: string, command: string][] = [];
    while (done.length < 30) {
      const actor = pick([...hosts.keys(), "user"]);
      const command = commandOf(actor, (entries[actor] ??= []));
      if (actor === "user") sh(top, command);
      else await until(order(actor, command));
      done.push([actor, command]);
      // A write is known to be over a moment after it is.
      if (command.includes("shared")) await sleep(60);
      if (actor === "user" || random(20) > 0) continue;
      await hosts.get(actor)!.kill();
      hosts.delete(actor);
    }
    for (const [name, { exited }] of hosts) await (order(name, "false"), exited);

    const undone = new Set<string>();
    for (let left = 5; left > 0; left--) {
      const name = pick(SESSIONS);
      await using history = await historyOf({ name });
      if (undone.delete(name)) await history.redo();
      else await history.undo({ stop: true, yes: true, partial: true }).then(() => undone.add(name));
      const staying = done.flatMap(([actor, command]) => (undone.has(actor) ? [] : command));
      sh(root, `rm -rf expected; cp -a ${start} expected; cd expected\n${staying.join("\n")}`);
      const story = `without ${[...undone].join()}:\n${done.map((step) => step.join(": ")).join("\n")}\n`;
      expect(fingerprint(top), story).toBe(fingerprint(join(root, "expected")));
    }
    // A killed session's run is ended, so that the next round is a run of its own.
    for (const name of SESSIONS.filter((name) => !undone.has(name) && !hosts.has(name))) {
      await using history = await historyOf({ name });
      await history.undo({ stop: true, yes: true, partial: true });
    }
  }
}

const seeds = Array.from({ length: Number(process.env.FAIRLEAD_SEEDS ?? 3) }, (_, n) => SEED * 1000 + n);

/** A play starts hundreds of processes, one after another, which takes long on a busy machine. */
const SLOW = { timeout: 300_000 };

test.skipIf(!canTrace).each(seeds)(
  "any undo and redo moves a session's bytes, and no one else's (seed %i)",
  SLOW,
  (seed) => play(seed),
);

test("that does not hold when changes are attributed by their time", SLOW, async () => {
  await expect(play(1000, { FAIRLEAD_TRACE_WRITES: "0" })).rejects.toMatchObject({ name: "AssertionError" });
});
