import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "../lib/toolchain.mjs";

/** Copies the checkout, with its uncommitted changes and without what git ignores, into a new repository with no remote. */
export function snapshot(folder: string): void {
  const listing = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  mkdirSync(folder, { recursive: true });
  for (const file of listing.toString().split("\0")) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(folder, file), { verbatimSymlinks: true });
  }
  const git = (...args: string[]): Buffer =>
    execFileSync("git", ["-c", "user.name=snapshot", "-c", "user.email=snapshot@localhost", ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH },
    });
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message=Snapshot");
}
