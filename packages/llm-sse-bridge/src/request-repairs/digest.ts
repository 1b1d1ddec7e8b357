/** Nine letters and digits that stand for a text. They are stored, so how they are made must never change. */
export function shortDigest(text: string): string {
  const digest = process.getBuiltinModule("node:crypto").hash("sha256", text, "base64");
  return digest.replace(/[^A-Za-z0-9]/g, "").slice(0, 9);
}
