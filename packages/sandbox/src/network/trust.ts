// Which certificates count: the user's for the real hosts, and for commands the sandbox's own as well.
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { words } from "@fairlead/internals";
import { npmEntries, pipEntries, valueOf } from "../toolchains/settings.ts";
import type { User } from "../toolchains/user.ts";

const BUNDLE_VARIABLES = words(`SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
  CARGO_HTTP_CAINFO PIP_CERT npm_config_cafile pnpm_config_cafile AWS_CA_BUNDLE DENO_CERT`);
const FOLDER = ".config/fairlead-trust";
const STORE_PASSWORD = "changeit";

export function usersCertificates(user: User): string[] {
  const named = [valueOf(npmEntries(user), "cafile"), valueOf(pipEntries(user), "cert")];
  const files = new Set([...BUNDLE_VARIABLES.map((name) => user.env[name]), ...named]);
  // Loaded here, since only a sandbox with secrets needs it.
  const { getCACertificates } = process.getBuiltinModule("node:tls");
  const all = [
    ...getCACertificates("default"),
    ...getCACertificates("system"),
    ...[...files].flatMap((path) => user.certificates(path)),
  ];
  return [...new Map(all.map((pem) => [pem.replace(/\s/g, ""), pem.trim()])).values()];
}

/** Gives the variables that lead programs to the files, and Java's options. */
export function writeTrust(
  certificates: readonly string[],
  { home, scratchHome }: { home: string; scratchHome: string },
): { variables: Record<string, string>; javaOptions: string } {
  mkdirSync(join(scratchHome, FOLDER), { recursive: true });
  writeFileSync(join(scratchHome, FOLDER, "bundle.pem"), `${certificates.join("\n")}\n`);
  writeFileSync(join(scratchHome, FOLDER, "bundle.jks"), javaStore(certificates));
  return {
    variables: Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, join(home, FOLDER, "bundle.pem")])),
    javaOptions: `-Djavax.net.ssl.trustStore="${join(home, FOLDER, "bundle.jks")}"`,
  };
}

/** Java reads no PEM bundle. This is a JKS file that holds only trusted certificates, which need no encryption. */
function javaStore(certificates: readonly string[]): Buffer {
  const number = (value: number, bytes = 4): Buffer => Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
  const text = (value: string): Buffer[] => [number(value.length, 2), Buffer.from(value)];
  const entries = certificates.flatMap((pem, index) => {
    const der = Buffer.from(pem.replace(/-----[^-]+-----/g, ""), "base64");
    return [number(2), ...text(String(index)), number(0, 8), ...text("X.509"), number(der.length), der];
  });
  const body = Buffer.concat([number(0xfeedfeed), number(2), number(certificates.length), ...entries]);
  const salt = [Buffer.from(STORE_PASSWORD, "utf16le").swap16(), Buffer.from("Mighty Aphrodite")];
  return Buffer.concat([body, hash("sha1", Buffer.concat([...salt, body]), "buffer")]);
}
