/** Something that will not work in this sandbox, known from the start. */
export interface Notice {
  /** One line for the user, which names the fix. */
  message: string;
  /** For the system prompt, if the model should know too. It names no path, so that a recording replays anywhere. */
  forModel?: string;
}

/** What messages call each option, for a program whose users know it by another name, such as a flag's. `noIsolation` says how to turn isolation off. */
export type SandboxLabels = Partial<Labels>;

export type Labels = Record<
  | "noIsolation"
  | "allowGitHooks"
  | "repo"
  | "readable"
  | "writable"
  | "network"
  | "allowHosts"
  | "secrets"
  | "publish"
  | "passEnv"
  | "maxMemoryBytes"
  | "maxProcesses",
  string
>;

export function withDefaultLabels(given: SandboxLabels = {}): Labels {
  const label = (option: keyof Labels): string => given[option] ?? `the option ${option}`;
  return {
    noIsolation: given.noIsolation ?? 'set isolation to "off"',
    allowGitHooks: label("allowGitHooks"),
    repo: label("repo"),
    readable: label("readable"),
    writable: label("writable"),
    network: label("network"),
    allowHosts: label("allowHosts"),
    secrets: label("secrets"),
    publish: label("publish"),
    passEnv: label("passEnv"),
    maxMemoryBytes: label("maxMemoryBytes"),
    maxProcesses: label("maxProcesses"),
  };
}
