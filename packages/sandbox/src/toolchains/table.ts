// All that the sandbox knows of each toolchain. To support another, add a row.
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, words } from "@fairlead/internals";
import { readSmallText } from "@fairlead/internals/host-files";
import { GRADLE_TABLE, joinGradleTables } from "./gradle-index.ts";
import type { Indexes } from "./layers.ts";
import type { Records } from "./mirror.ts";
import { pnpmFiles, pnpmStores } from "./pnpm.ts";
import { joinPnpmIndexes } from "./pnpm-index.ts";
import * as records from "./records.ts";
import {
  cargoFiles,
  type Files,
  GO_KEYS,
  goEntries,
  goFiles,
  gradleFiles,
  gradlePaths,
  javaPaths,
  mavenElement,
  mavenFiles,
  npmEntries,
  npmFiles,
  pipEntries,
  pipFiles,
  type Proxy,
  uvFiles,
  valueOf,
  YARN_ROOT_HOME,
  yarnEntries,
  yarnFiles,
} from "./settings.ts";
import type { User } from "./user.ts";

/** A folder of downloads. It must hold no credential, so it is seldom a tool's whole folder. */
export interface Cache extends Indexes {
  /** Where commands see it: relative to the home, or absolute for a tool that records the path in the project. */
  at: string;
  /** The user's own, which show through it. */
  from: readonly string[];
  /** Joins the catalogues of the project's layers and of the mirrors, in the first layer. */
  join?(this: void, kept: readonly string[], mirrors: readonly string[], drafts: string): void;
  /** Whether an offline build can do with only reading it. */
  isUsableReadOnly?: true;
  /** For a tool that notes addresses or headers there, and so perhaps a login. */
  records?: Records;
}

export interface Toolchain {
  /** If the user has none of its caches and none of these is on PATH or in the workspace, nothing is kept for it. */
  programs: readonly string[];
  /** The host's variables that commands get, without credentials. */
  variables?: RegExp;
  /** Variables that name its folders. Commands get one only if they can use that very folder. */
  places?: RegExp;
  /** By the name under which each is kept. */
  caches?(this: void, user: User): Record<string, Cache>;
  /** Its cache, if it may put hard links to that outside `node_modules` and `site-packages`. */
  linksFrom?(this: void, user: User): string;
  files?(this: void, user: User, proxy: Proxy | undefined): Files | Promise<Files>;
  /** Further variables under isolation. Checks for updates are turned off, or the user would be asked about their hosts. */
  env?(this: void, user: User, proxy: Proxy | undefined): Record<string, string>;
  /** Where no host is granted, these keep it from trying a refused one again for minutes. */
  offline?: Record<string, string>;
}

const berryFolder = (user: User): string =>
  user.path(user.env.XDG_DATA_HOME ? ".local/share/yarn/berry" : ".yarn/berry", user.env.YARN_GLOBAL_FOLDER);
const uvCache = (user: User): string => user.path(".cache/uv", user.env.UV_CACHE_DIR);
/** npm writes an index anew whenever it reads it. */
const npmFetchedAt = (path: string): number =>
  (readSmallText(path).match(/(?<="time":)\d+/g) ?? []).reduce((latest, time) => Math.max(latest, Number(time)), 0);
/** A snapshot that `mvn install` copies keeps the time of its build. */
const mavenInstalledAt = (path: string): number | undefined =>
  /-SNAPSHOT[^/]*$/.test(path)
    ? attempt(() =>
        Math.max(...[path, join(dirname(path), "maven-metadata-local.xml")].map((one) => lstatSync(one).mtimeMs)),
      )
    : undefined;

export const TOOLCHAINS: Record<string, Toolchain> = {
  npm: {
    programs: words("npm pnpm yarn"),
    variables: /^(npm_config_((@[\w.-]+:)?registry|(prefer_)?offline)|COREPACK_NPM_REGISTRY)$/i,
    places: /^npm_config_cache$/i,
    caches(user) {
      const { npm_config_cache, NPM_CONFIG_CACHE } = user.env;
      const folder = user.path(".npm", npm_config_cache, NPM_CONFIG_CACHE, valueOf(npmEntries(user), "cache"));
      const from = [join(folder, "_cacache")];
      return { npm: { at: ".npm/_cacache", from, index: /^index/, learntAt: npmFetchedAt, records: records.NPM } };
    },
    files: npmFiles,
    env: () => ({ npm_config_update_notifier: "false" }),
    offline: { npm_config_fetch_retries: "0" },
  },
  corepack: {
    programs: words("pnpm yarn"),
    places: /^COREPACK_HOME$/,
    caches: (user) => ({
      corepack: {
        at: ".cache/node/corepack",
        from: [user.path(".cache/node/corepack", user.env.COREPACK_HOME)],
        isUsableReadOnly: true,
        records: records.COREPACK,
      },
    }),
  },
  pnpm: {
    programs: ["pnpm"],
    variables: /^pnpm_config_registry$/i,
    places: /^(PNPM_HOME|p?npm_config_store_dir)$/i,
    caches(user) {
      const { project, own } = pnpmStores(user);
      const store = { catalogue: /index\.db/, join: joinPnpmIndexes, records: records.PNPM_STORE };
      const from = [user.path(".cache/pnpm")];
      return {
        "pnpm-store": { ...project, ...store },
        // Globally installed programs lie there. It is left out if it is the project's too.
        "pnpm-global": { ...own, ...store },
        pnpm: { at: ".cache/pnpm", from, index: /metadata/, records: records.PNPM_METADATA },
      };
    },
    files: pnpmFiles,
    env: () => ({ pnpm_config_update_notifier: "false" }),
    offline: { pnpm_config_fetch_retries: "0" },
  },
  yarn: {
    programs: ["yarn"],
    variables: /^YARN_(REGISTRY|NPM_REGISTRY_SERVER|UNSAFE_HTTP_WHITELIST)$/,
    places: /^YARN_(CACHE|GLOBAL)_FOLDER$/,
    caches: (user) => ({
      yarn: {
        at: ".cache/yarn",
        from: [
          user.path(".cache/yarn", user.env.YARN_CACHE_FOLDER, valueOf(yarnEntries(user), "cache-folder")),
          ...(process.getuid?.() === 0 ? [join(YARN_ROOT_HOME, ".cache/yarn")] : []),
        ],
        records: records.YARN,
      },
      berry: { at: berryFolder(user), from: [berryFolder(user)], index: /^metadata/, records: records.BERRY },
    }),
    files: yarnFiles,
    env: (user, proxy) => ({
      YARN_ENABLE_TELEMETRY: "0",
      ...(berryFolder(user) !== join(user.home, ".yarn/berry") && { YARN_GLOBAL_FOLDER: berryFolder(user) }),
      ...(proxy && {
        YARN_HTTP_PROXY: `http://${proxy.host}:${proxy.port}`,
        YARN_HTTPS_PROXY: `http://${proxy.host}:${proxy.port}`,
      }),
    }),
    offline: { YARN_HTTP_RETRY: "0" },
  },
  pip: {
    programs: words("pip pip3 python3"),
    variables: /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|FIND_LINKS|NO_INDEX)$/,
    places: /^PIP_CACHE_DIR$/,
    caches(user) {
      const own = user.path(".cache/pip", user.env.PIP_CACHE_DIR, valueOf(pipEntries(user), "cache-dir"));
      return { pip: { at: ".cache/pip", from: [own], index: /^http/, records: records.PIP } };
    },
    files: pipFiles,
    env: () => ({ PIP_DISABLE_PIP_VERSION_CHECK: "1" }),
    offline: { PIP_RETRIES: "0" },
  },
  uv: {
    programs: ["uv"],
    variables: /^UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL|FIND_LINKS|OFFLINE|NATIVE_TLS|PYTHON_INSTALL_DIR)$/,
    places: /^UV_CACHE_DIR$/,
    caches: (user) => ({
      uv: { at: uvCache(user), from: [uvCache(user)], index: /^(simple|flat-index)/, records: records.UV },
    }),
    linksFrom: uvCache,
    files: uvFiles,
    // No hard link leads from one mount to another.
    env: (user) => ({ UV_CACHE_DIR: uvCache(user), UV_LINK_MODE: "copy" }),
    offline: { UV_HTTP_RETRIES: "0" },
  },
  cargo: {
    programs: ["cargo"],
    variables:
      /^(CARGO_(REGISTRIES_\w+_(INDEX|PROTOCOL)|NET_OFFLINE|BUILD_(JOBS|TARGET))|RUSTFLAGS|RUSTUP_AUTO_INSTALL)$/,
    places: /^CARGO_(HOME|TARGET_DIR)$/,
    caches(user) {
      const from = (part: string): string[] => [join(user.path(".cargo", user.env.CARGO_HOME), part)];
      return {
        cargo: {
          at: ".cargo/registry",
          from: from("registry"),
          index: /^index/,
          isUsableReadOnly: true,
          records: records.CARGO,
        },
        "cargo-git": {
          at: ".cargo/git",
          from: from("git"),
          index: /^db/,
          packedIn: (name) => name.replace(/\/refs\/.*/, "/packed-refs"),
          isUsableReadOnly: true,
          records: records.CARGO_GIT,
        },
      };
    },
    files: cargoFiles,
    // A private registry then takes its token from a variable, which may be a secret's.
    env: () => ({ CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS: "cargo:token" }),
    offline: { CARGO_NET_RETRY: "0" },
  },
  go: {
    programs: ["go"],
    variables: GO_KEYS,
    places: /^GO(PATH|MODCACHE|CACHE)$/,
    caches(user) {
      const setting = (name: string): string | undefined => user.env[name] || valueOf(goEntries(user), name);
      const first = user.path("go", setting("GOPATH")?.split(":")[0]);
      const modules = user.path("", setting("GOMODCACHE"), join(first, "pkg/mod"));
      return {
        go: {
          at: "go/pkg/mod",
          from: [modules],
          index: /\/@v\/list$|^cache\/vcs/,
          isUsableReadOnly: true,
          records: records.GO,
        },
        // The user's own holds what the tests of other projects printed.
        "go-build": { at: ".cache/go-build", from: [] },
      };
    },
    files: goFiles,
  },
  java: {
    programs: ["java"],
    env({ home, accountHome }, proxy) {
      const route = proxy && {
        "http.proxyHost": proxy.host,
        "http.proxyPort": proxy.port,
        "https.proxyHost": proxy.host,
        "https.proxyPort": proxy.port,
        "http.nonProxyHosts": proxy.direct,
        "aether.connector.http.useSystemProperties": "true",
      };
      const properties = Object.entries({ ...route, ...(home !== accountHome && { "user.home": `"${home}"` }) });
      const options = properties.map(([name, value]) => `-D${name}=${value}`).join(" ");
      return { ...(options && { JAVA_TOOL_OPTIONS: options }) };
    },
  },
  Maven: {
    programs: words("mvn mvnw"),
    caches(user) {
      const flag = /-Dmaven\.repo\.local=(\S+)/.exec(`${user.env.MAVEN_OPTS} ${user.env.MAVEN_ARGS}`)?.[1];
      const own = flag ?? mavenElement(user, "localRepository").replace(/<.*?>/g, "").trim();
      const from = own ? [user.path("", own)] : javaPaths(user, ".m2/repository");
      return {
        maven: {
          at: ".m2/repository",
          from,
          index: /maven-metadata|_remote|SNAPSHOT/,
          learntAt: mavenInstalledAt,
          isUsableReadOnly: true,
          records: records.MAVEN,
        },
        mvnw: {
          at: ".m2/wrapper",
          from: javaPaths(user, ".m2/wrapper"),
          isUsableReadOnly: true,
          records: records.MAVEN_WRAPPER,
        },
      };
    },
    files: mavenFiles,
  },
  Gradle: {
    programs: words("gradle gradlew"),
    places: /^GRADLE_USER_HOME$/,
    caches: (user) => ({
      gradle: {
        at: ".gradle/caches/modules-2",
        from: gradlePaths(user, "caches/modules-2"),
        index: /^(meta|modules)/,
        catalogue: GRADLE_TABLE,
        join: joinGradleTables,
        records: records.GRADLE,
      },
      gradlew: { at: ".gradle/wrapper", from: gradlePaths(user, "wrapper") },
    }),
    files: gradleFiles,
  },
};
