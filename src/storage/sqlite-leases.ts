import { realmLocks, type TakeLock } from './locks.js';
import type { Sql } from './sqlite-database.js';

const RETRY_MS = 25;

/** A lock between processes: a row that its holder keeps renewing, and that expires once the holder has died. */
export function sqliteLeases(sql: Sql, leaseMs: number): TakeLock {
  const takeInRealm = realmLocks();

  const lease = (name: string, holder: string): boolean =>
    sql.change(
      `INSERT INTO agui_leases VALUES (?, ?, ?)
       ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, expires = excluded.expires WHERE expires < ?`,
      name,
      holder,
      Date.now() + leaseMs,
      Date.now(),
    );

  function renew(name: string, holder: string): void {
    try {
      sql.change('UPDATE agui_leases SET expires = ? WHERE key = ? AND holder = ?', Date.now() + leaseMs, name, holder);
    } catch {
      // The run meets the same fault at its next append, where it is reported.
    }
  }

  return async (name, waitMs) => {
    const deadline = Date.now() + waitMs;
    const releaseInRealm = await takeInRealm(name, waitMs);
    if (!releaseInRealm) return undefined;
    const holder = crypto.randomUUID();
    let leased = false;
    try {
      for (leased = lease(name, holder); !leased; leased = lease(name, holder)) {
        if (Date.now() >= deadline) return undefined;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    } finally {
      if (!leased) await releaseInRealm();
    }
    const renewal = setInterval(renew, leaseMs / 4, name, holder);
    return async () => {
      clearInterval(renewal);
      try {
        sql.change('DELETE FROM agui_leases WHERE key = ? AND holder = ?', name, holder);
      } finally {
        await releaseInRealm();
      }
    };
  };
}
