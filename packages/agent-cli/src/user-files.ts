// The user's own instructions, skills and settings for the program. Nothing here writes to their folder.
import {
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { AgentProfile } from "./profile.ts";
import { fieldsOf, formatSettings, readSettings, type Settings, withoutSecrets } from "./settings-files.ts";

export interface UserFiles {
  /** What the sandbox must let the program read. */
  readable: string[];
  /** Puts them into the program's own folder. */
  addTo(state: string): void;
}

/** `writable` is what commands can change. A link that they could point at another file of the user's is not followed. `added` goes into the copies of settings. */
export async function findUserFiles(
  { user }: AgentProfile,
  writable: readonly string[],
  added: ReadonlyMap<string, Settings> = new Map(),
): Promise<UserFiles> {
  if (!user) return { readable: [], addTo() {} };
  const { shown, settings = [], omitted = [], into = "", shownInHome = [] } = user;
  const folder = userFolder(user);
  const isSound = (name: string): boolean =>
    existsSync(join(folder, name)) && !isSteerable(join(folder, name), writable);
  const roots = globSync(shown, { cwd: folder }).filter(isSound);
  // Each member is linked by itself, since a program adds folders of its own beside them.
  const members = roots.flatMap((name) => {
    if (!statSync(join(folder, name)).isDirectory()) return name;
    const inside = attempt(() => readdirSync(join(folder, name))) ?? [];
    return inside.flatMap((member) => (member.startsWith(".") ? [] : `${name}/${member}`)).filter(isSound);
  });
  const real = (name: string): string => realpathSync(join(folder, name));
  const links = new Map(members.map((name) => [name, real(name)]));
  const realRoots = roots.map(real);
  const copies = new Map<string, Settings>();
  for (const name of settings.filter(isSound)) {
    const kept = Object.entries(await readSettings(join(folder, name))).filter(([key]) => !omitted.includes(key));
    copies.set(name, withoutSecrets(Object.fromEntries(kept)));
  }
  for (const [name, more] of added) copies.set(name, { ...copies.get(name), ...more });
  const texts = await Promise.all(
    [...copies].map(async ([name, copy]) => [name, await formatSettings(name, copy)] as const),
  );
  return {
    readable: [
      ...roots.map((name) => join(folder, name)),
      ...shownInHome
        .map((name) => join(homedir(), name))
        .filter((path) => existsSync(path) && !isSteerable(path, writable)),
      ...[...links.values()].filter((path) => !isWithinAny(path, realRoots)),
    ],
    addTo(state) {
      const place = (name: string): string => {
        mkdirSync(dirname(join(state, into, name)), { recursive: true });
        return join(state, into, name);
      };
      for (const [name, target] of links) {
        rmSync(place(name), { force: true });
        symlinkSync(target, place(name));
      }
      for (const [name, text] of texts) {
        // The profile may have written settings of its own there.
        const own = fieldsOf(attempt((): unknown => JSON.parse(readFileSync(place(name), "utf8"))));
        writeFileSync(
          place(name),
          Object.keys(own).length > 0 ? JSON.stringify({ ...copies.get(name), ...own }) : text,
        );
      }
    },
  };
}

export function userFolder({ variable = "", folder }: NonNullable<AgentProfile["user"]>): string {
  return resolve(process.env[variable] || join(homedir(), folder));
}
