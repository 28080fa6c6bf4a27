import type { LeaseOptions } from '../lease-options.js';
import { type Locks, realmLocks } from '../locks.js';
import { pause } from '../pause.js';
import type { Sql } from './database.js';
import { isOtherLiveProcess, ownProcess } from './processes.js';

const RETRY_MS = 25;

/** A lock between processes: a row that its holder keeps renewing, and that expires once the holder has died. */
export function sqliteLeases(sql: Sql, { leaseMs, stallMs }: Required<LeaseOptions>): Locks {
  const inRealm = realmLocks();
  const process = ownProcess();

  /** A lease that has run out still holds, for a time, while its holder's process is alive: a tool may be blocking it. */
  function isLeased(name: string): boolean {
    const [row] = sql.rows<{ holder: string; expires: number }>('SELECT * FROM agui_leases WHERE key = ?', name);
    if (!row || row.expires >= Date.now()) return row !== undefined;
    return row.expires - leaseMs + stallMs >= Date.now() && isOtherLiveProcess(row.holder.split(' ')[1] ?? '');
  }

  const lease = (name: string, holder: string): boolean =>
    !isLeased(name) &&
    sql.change(
      `INSERT INTO agui_leases VALUES (?, ?, ?)
       ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, expires = excluded.expires WHERE expires < ?`,
      name,
      holder,
      Date.now() + leaseMs,
      Date.now(),
    );

  /** False if another has taken the lease. One that has only run out is still its holder's. */
  function renew(name: string, holder: string): boolean {
    try {
      return sql.change(
        'UPDATE agui_leases SET expires = ? WHERE key = ? AND holder = ?',
        Date.now() + leaseMs,
        name,
        holder,
      );
    } catch {
      // The run meets the same fault at its next append, where it is reported.
      return true;
    }
  }

  const unlock = (name: string, holder: string) =>
    sql.change('DELETE FROM agui_leases WHERE key = ? AND holder = ?', name, holder);

  /** After a fault the row is still there. As this process is alive, others would take it for stalled, and wait. */
  function unlockLater(name: string, holder: string, deadline: number): void {
    if (Date.now() >= deadline) return;
    const timer = setTimeout(() => {
      try {
        unlock(name, holder);
      } catch {
        unlockLater(name, holder, deadline);
      }
    }, leaseMs / 4);
    (timer as { unref?(): void }).unref?.();
  }

  async function isHeld(name: string): Promise<boolean> {
    // A holder in this process is known to be alive, however late it is with its renewal.
    return (await inRealm.isHeld(name)) || isLeased(name);
  }

  const take: Locks['take'] = async (name, waitMs, onLost) => {
    const deadline = Date.now() + waitMs;
    const releaseInRealm = await inRealm.take(name, waitMs);
    if (!releaseInRealm) return undefined;
    const holder = `${crypto.randomUUID()} ${process}`;
    let leased = false;
    try {
      for (leased = lease(name, holder); !leased; leased = lease(name, holder)) {
        if (Date.now() >= deadline) return undefined;
        await pause(RETRY_MS);
      }
    } finally {
      if (!leased) await releaseInRealm();
    }
    const renewal = setInterval(() => {
      if (renew(name, holder)) return;
      clearInterval(renewal);
      onLost?.();
    }, leaseMs / 4);
    return async () => {
      clearInterval(renewal);
      try {
        unlock(name, holder);
      } catch (fault) {
        unlockLater(name, holder, Date.now() + stallMs);
        throw fault;
      } finally {
        await releaseInRealm();
      }
    };
  };
  return { take, isHeld };
}
