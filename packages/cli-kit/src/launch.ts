/** An app's whole `bin`. The app is loaded only after the check, so that an old Node gets a message, not a syntax error. */
export async function launch(load: () => Promise<{ main(args: string[]): Promise<number> }>): Promise<void> {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) {
    process.exitCode = await (await load()).main(process.argv.slice(2));
    return;
  }
  console.error(
    `fairlead: Node ${process.versions.node} is too old: use Node 22.19 or later, or "npm start" in a checkout`,
  );
  process.exitCode = 1;
}
