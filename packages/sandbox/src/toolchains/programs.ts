import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { attempt, isWithin, words } from "@fairlead/internals";
import { isWithinAny, linkTarget, subfolders } from "@fairlead/internals/host-files";
import { canonical, isFolder } from "../paths.ts";

// An installation is granted part by part, since credentials lie beside the parts: ~/.cargo/credentials.toml, etc/npmrc.
const INSTALLATION_PARTS = words(
  "lib lib64 libexec include share pyvenv.cfg conda-meta etc/fonts ssl/cacert.pem ssl/cert.pem ssl/openssl.cnf",
);
const PARTS_BY_PROGRAM: Record<string, string[]> = {
  gofmt: words("pkg src go.env VERSION"),
  java: words("conf jmods release"),
  mvn: words("boot conf/logging"),
  volta: words("tools"),
  brew: words("Cellar opt"),
  conda: words("x86_64-conda-linux-gnu aarch64-conda-linux-gnu"),
};
const SHIM_MANAGER_PARTS = words("bin libexec plugins versions version installs");
/** What the scripts in pnpm's own folder start. */
const PNPM_PARTS = words("global nodejs .tools");
const HOME_INSTALLATIONS = words(".local/share/uv/python .tool-versions .gradle/jdks");
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

export interface ToolchainSearch {
  home: string;
  /**
   * Paths that are not searched: those already visible, and those that a child can write, where it could plant a link.
   */
  skip: readonly string[];
}

/** What must be readable for the programs on PATH to run. */
export function toolchainPaths(env: Record<string, string | undefined>, search: ToolchainSearch): string[] {
  const finder = new Finder(search);
  const homes = [env.JAVA_HOME, env.GOROOT].flatMap((folder) => (folder ? join(folder, "bin") : []));
  for (const entry of [...(env.PATH ?? "").split(":"), ...homes]) {
    if (isAbsolute(entry) && !WINDOWS_DRIVE.test(entry)) finder.addProgramFolder(resolve(entry));
  }
  finder.addParts(search.home, [...HOME_INSTALLATIONS, env.UV_PYTHON_INSTALL_DIR ?? []].flat());
  const rustup = env.RUSTUP_HOME || join(search.home, ".rustup");
  // Outside the home, rustup could not make the last of these, and would run nothing.
  finder.addParts(rustup, ["toolchains", "settings.toml", ...(isWithin(rustup, search.home) ? [] : ["update-hashes"])]);
  finder.addLinkedInstallations(resolve(rustup, "toolchains"));
  return [...finder.found];
}

/** What must be readable for one program to run. */
export function programPaths(program: string, search: ToolchainSearch): string[] {
  const finder = new Finder(search);
  finder.addProgram(program);
  // A sandbox with a workspace shows these as a part of the store.
  for (const top of finder.pnpmHomes)
    for (const version of subfolders(join(top, "store"))) finder.addParts(top, [`store/${version}/links`]);
  return [...finder.found];
}

/** Those of these absolute paths that exist, and would not show too much. */
export function narrowPaths(paths: readonly string[], search: ToolchainSearch): string[] {
  const finder = new Finder(search);
  finder.addParts("/", paths);
  return [...finder.found];
}

/** Whether it holds a folder where many programs keep their data, tokens included. */
export function isWide(path: string, home: string): boolean {
  const moved = words("CACHE CONFIG DATA").map((kind) => process.env[`XDG_${kind}_HOME`] || ".");
  return [...words(". .cache .config .local/share /tmp /var/tmp"), ...moved].some((kept) =>
    isWithin(resolve(home, kept), path),
  );
}

class Finder {
  readonly found = new Set<string>();
  readonly pnpmHomes = new Set<string>();
  readonly #search: ToolchainSearch;

  constructor(search: ToolchainSearch) {
    this.#search = search;
  }

  addProgramFolder(folder: string): void {
    if (this.#addPackages(folder) || !this.#add(folder)) return;
    const parent = dirname(folder);
    if (basename(folder) === "shims") this.addParts(parent, SHIM_MANAGER_PARTS);
    if (basename(folder) === "bin") this.#addInstallation(parent);
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (entry.isSymbolicLink()) this.#follow(join(folder, entry.name));
    }
  }

  addProgram(program: string): void {
    if (this.#addPackages(program) || !existsSync(program) || isWithinAny(program, [...this.found])) return;
    if (basename(dirname(program)) === "bin") this.addProgramFolder(dirname(program));
    else if (!isFolder(program) && this.#add(program)) {
      this.#follow(program);
      this.#addPnpmHome(dirname(program));
    }
  }

  /** For a folder of installations, some of which are links to elsewhere. */
  addLinkedInstallations(folder: string): void {
    for (const name of (this.found.has(folder) && attempt(() => readdirSync(folder))) || []) {
      const target = linkTarget(join(folder, name));
      if (target) this.addProgramFolder(resolve(folder, target, "bin"));
    }
  }

  addParts(folder: string, parts: readonly string[]): void {
    for (const part of parts) this.#add(resolve(folder, part));
  }

  #addInstallation(prefix: string): void {
    if (isWithin(this.#search.home, canonical(prefix))) return;
    // ~/.local/share is where applications keep their data, tokens included.
    this.addParts(prefix, basename(prefix) === ".local" ? ["lib"] : INSTALLATION_PARTS);
    this.#addPnpmHome(prefix);
    for (const [program, parts] of Object.entries(PARTS_BY_PROGRAM)) {
      if (existsSync(join(prefix, "bin", program))) this.addParts(prefix, parts);
    }
  }

  #addPnpmHome(folder: string): void {
    if (!subfolders(join(folder, "global")).some((name) => /^v?\d+$/.test(name))) return;
    this.pnpmHomes.add(folder);
    this.addParts(folder, PNPM_PARTS);
  }

  /** A program in node_modules needs the packages beside it, and nothing of the project around them. */
  #addPackages(path: string): boolean {
    const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
    if (!packages || !this.#add(packages)) return packages !== undefined;
    // In a pnpm workspace, each package's node_modules has only links to the top one's.
    let top = dirname(packages);
    while (top !== "/" && !existsSync(join(top, "pnpm-workspace.yaml"))) top = dirname(top);
    this.#add(join(top, "node_modules/.pnpm"));
    return true;
  }

  #follow(link: string): void {
    const target = linkTarget(link);
    if (!target) return;
    // Inside, a link on the way to this one is a plain folder, so a relative target starts from that name too.
    const [real, named] = [resolve(canonical(dirname(link)), target), resolve(dirname(link), target)];
    this.addProgram(real);
    if (named !== real && attempt(() => canonical(named) === canonical(real))) this.addProgram(named);
  }

  #add(path: string): boolean {
    const { home, skip } = this.#search;
    if (isWithinAny(path, skip) || this.found.has(path) || !existsSync(path)) return false;
    const real = canonical(path);
    if (isWide(real, home) || skip.some((kept) => kept !== real && isWithin(kept, real))) return false;
    this.found.add(path);
    return true;
  }
}
