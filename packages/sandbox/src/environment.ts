export interface EnvironmentOptions {
  /** Variables to set. `undefined` removes one. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Names of further variables of the host to pass on. */
  passEnv?: readonly string[];
}
