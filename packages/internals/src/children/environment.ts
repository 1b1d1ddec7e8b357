import { words } from "../text.ts";

type Variables = Readonly<Record<string, string | undefined>>;

export const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";
export const CERTIFICATE_VARIABLES: readonly string[] = words(
  "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE",
);
const ALLOWED = new Set([
  ...words("PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE NO_COLOR"),
  ...words("LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME"),
  ...words("JAVA_HOME GOROOT RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION"),
  ...words("VIRTUAL_ENV CONDA_PREFIX VOLTA_HOME ASDF_DIR ASDF_DATA_DIR"),
  ...words("GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL EMAIL"),
  ...CERTIFICATE_VARIABLES,
]);
const PROXY = /^(https?|all|no)_proxy$/i;

/** Later layers win: the allowlist, then `defaults`, then `passEnv`, then `env`. */
export function cleanEnvironment(
  { env, passEnv = [] }: { env?: Variables; passEnv?: readonly string[] },
  { network = true, defaults = {} }: { network?: boolean; defaults?: Record<string, string> } = {},
): Record<string, string> {
  const clean: Record<string, string> = { PATH: DEFAULT_PATH };
  for (const [name, value = ""] of Object.entries(process.env)) {
    // An "@" in a proxy's address follows a user name and password.
    if (ALLOWED.has(name) || (network && PROXY.test(name) && !value.includes("@"))) clean[name] = value;
  }
  Object.assign(clean, defaults);
  for (const name of passEnv) {
    const value = process.env[name];
    if (value !== undefined) clean[name] = value;
  }
  return withVariables(clean, env);
}

export function withVariables(base: Record<string, string>, env: Variables | undefined): Record<string, string> {
  const entries = Object.entries({ ...base, ...env });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}
