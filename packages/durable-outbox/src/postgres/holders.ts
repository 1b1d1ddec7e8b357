// Which stores live. One that has opened a log keeps an advisory lock on one connection, which the server gives up
// when that connection ends: at once if its process dies, and after `leaseMs` if it falls silent.
import { randomBytes } from "node:crypto";

/** The key of its lock. */
export function newHolder(): string {
  return String(randomBytes(8).readBigUInt64BE() >> 1n);
}

export function takeHolderLock(holder: string, leaseMs: number): string {
  return `${endIfSilent(leaseMs)}SELECT pg_advisory_lock(${holder});`;
}

/** Has the server end this connection once its client has been silent for `leaseMs`. */
export function endIfSilent(leaseMs: number): string {
  const probeSeconds = Math.min(Math.ceil(leaseMs / 3000), 3600);
  // Before Postgres 14 there is no `idle_session_timeout`, and only a silent machine is noticed, not a frozen process.
  return `
    SELECT set_config(name, value::text, false) FROM pg_settings JOIN (VALUES
      ('idle_session_timeout', ${leaseMs}), ('tcp_user_timeout', ${leaseMs}), ('tcp_keepalives_count', 2),
      ('tcp_keepalives_idle', ${probeSeconds}), ('tcp_keepalives_interval', ${probeSeconds})
    ) AS wanted (name, value) USING (name);`;
}

const KEY = "split_part(l.writer, '/', 1)::bigint";

/**
 * For a row of logs named `l`. It asks with a shared lock, so two who ask cannot see each other, and keeps none.
 * A restart or a failover ends all locks, so writers from before it get `leaseMs` in which to take theirs again. That
 * time counts from the server's start, from the last commit that it replayed, and from `brokenAt`, the last break that
 * this store saw. A promoted standby does not say when it was promoted.
 */
export function isHeldSql(leaseMs: number, brokenAt: number): string {
  if (performance.now() < brokenAt + leaseMs) return "strpos(l.writer, '/') > 0";
  const since = "greatest(pg_postmaster_start_time(), pg_last_xact_replay_timestamp())";
  return `CASE WHEN strpos(l.writer, '/') = 0 THEN false
    WHEN l.updated_at <= ${since} AND now() < ${since} + interval '${leaseMs} milliseconds' THEN true
    WHEN pg_try_advisory_lock_shared(${KEY}) THEN NOT pg_advisory_unlock_shared(${KEY}) ELSE true END`;
}
