import { globSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { KnipConfig } from "knip";
import { parse } from "yaml";

type Workspace = { entry?: string[]; ignoreDependencies?: string[] };

/** Files that are run, not imported. */
const PROGRAMS = [
  "bench/*.bench.ts",
  "chaos/*.chaos.ts",
  "contract/*.ts",
  "test/**/*.{test,contract}.ts",
  "test/fixtures/*.ts",
  "test/support/{*.mjs,*-server.ts,doomed-host.ts}",
];

const EXTRAS: Record<string, Workspace> = {
  // The command declares what the chat, which it bundles, imports.
  "apps/cli": {
    entry: ["bench/registry-mirror.ts", "bench/plain-pi.mjs"],
    ignoreDependencies: ["@earendil-works/pi-tui", "diff"],
  },
  "packages/page": { entry: ["src/live/main.tsx", "src/static-page.tsx"] },
  "apps/live-runner": { entry: ["src/light-fetch.ts"], ignoreDependencies: ["pi-agent-core-0.80"] },
};

function member(manifestPath: string): [string, Workspace] {
  const manifest = readFileSync(manifestPath, "utf8");
  const folder = dirname(manifestPath);
  const { entry = [], ignoreDependencies = [] } = EXTRAS[folder] ?? {};
  const built = Array.from(manifest.matchAll(/"\.\/dist\/([\w/-]+)\.c?js"/g), ([, name]) => `src/${name}.ts`);
  // An app declares what the parts of cli-kit that it bundles import. Installing its tarball checks that list.
  const bundled = manifest.includes('"@fairlead/cli-kit"') && built.length > 0 ? KIT_DEPENDENCIES : [];
  return [
    folder,
    { entry: [...built, ...PROGRAMS, ...entry], ignoreDependencies: [...bundled, ...ignoreDependencies] },
  ];
}

function dependenciesOf(folder: string): string[] {
  const manifest = JSON.parse(readFileSync(`${folder}/package.json`, "utf8")) as { dependencies: object };
  return Object.keys(manifest.dependencies);
}

/** The root's tools, which knip would look for in its manifest. */
const { packageExtensions } = parse(readFileSync("pnpm-workspace.yaml", "utf8")) as {
  packageExtensions: { fairlead: { dependencies: object } };
};
const TOOLS = Object.keys(packageExtensions.fairlead.dependencies);
const KIT_DEPENDENCIES = [...dependenciesOf("packages/cli-kit"), "@modelcontextprotocol/client"];

export default {
  ignoreExportsUsedInFile: { interface: true, type: true },
  ignoreBinaries: ["bwrap", "openssl", "tsc", "tsup", "unshare"],
  tsup: true,
  vitest: true,
  ignoreDependencies: TOOLS,
  workspaces: {
    ".": {
      entry: [
        "scripts/{run.mjs,release/rehearse.ts}",
        "scripts/test/packages/{*.check.ts,loopback-only.mjs,pack-once.ts,vitest.config.ts}",
        "examples/{failing-test,machines}/*.{js,ts}",
      ],
      // An install from git needs it.
      ignoreDependencies: ["koffi"],
    },
    bench: { entry: ["src/run-suites.ts"] },
    "examples/chat": { entry: ["src/main.tsx"] },
    "examples/harness": { entry: ["*.ts"] },
    ...Object.fromEntries(globSync("{packages,apps}/*/package.json").map(member)),
  },
} satisfies KnipConfig;
