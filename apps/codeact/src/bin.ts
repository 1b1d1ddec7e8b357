#!/usr/bin/env node
// Nothing is imported up front, so that an old Node gets a clear message instead of a syntax error.
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `fairlead: Node ${process.versions.node} is too old: use Node 22.19 or later, or "npm start" in a checkout`,
  );
  process.exitCode = 1;
} else {
  const { main } = await import("./index.ts");
  process.exitCode = await main(process.argv.slice(2));
}
