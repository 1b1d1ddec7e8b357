import { createSessionClient } from "@fairlead/session-http/client";
import { until } from "@fairlead/testkit";
import type { newUser } from "./user.ts";

export type User = Awaited<ReturnType<typeof newUser>>;

export async function listening(command: ReturnType<User["cli"]>) {
  const exited = command.done.then(({ stderr }) => Promise.reject(new Error(stderr)));
  exited.catch(() => {});
  const first = await Promise.race([until(() => command.seen.events[0]), exited]);
  const { url, token, page } = first as unknown as { url: string; token: string; page: string };
  const client = createSessionClient({ url, token });
  const reaches = (status: string, name = "s") =>
    until(() => client.inspect(name).then((session) => session.status === status && session));
  return { ...command, url, token, page, client, reaches, port: new URL(url).port };
}

export const serve = (user: User, ...flags: string[]) =>
  listening(user.cli(["serve", ...user.modelFlags, "--port", "0", "--json", ...flags]));
