import { readFileSync } from "node:fs";
import tls from "node:tls";

export interface PostgresAddress {
  connectionString: string;
  ssl?: tls.ConnectionOptions;
}

/**
 * A URL as options for `pg`, which would take `sslrootcert=system` for the name of a file. As in libpq, it means the
 * roots that the system trusts, and that the server's name is checked too.
 */
export function postgresAddress(url: string): PostgresAddress {
  const [, base, query] = /^([^?]*)\?(.*)$/s.exec(url) ?? [];
  const params = new URLSearchParams(query);
  if (params.get("sslrootcert") !== "system") return { connectionString: url };
  const read = (name: string): Buffer | undefined => {
    const path = params.get(name);
    return path ? readFileSync(path) : undefined;
  };
  const ca = [...tls.getCACertificates("default"), ...tls.getCACertificates("system")];
  const ssl = { ca, cert: read("sslcert"), key: read("sslkey"), rejectUnauthorized: true };
  // With any of these in the URL, `pg` would ignore the options.
  for (const name of ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey"]) params.delete(name);
  return { connectionString: `${base}?${params.toString()}`, ssl };
}
