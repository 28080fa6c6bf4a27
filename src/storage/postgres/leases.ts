import type { LeaseOptions } from '../lease-options.js';
import { realmLocks } from '../locks.js';
import { pause } from '../pause.js';
import type { ThreadVersion } from '../session-store.js';
import type { Query } from './database.js';
import { type LogRow, topicOf, versionValues } from './encoding.js';
import type { Listener } from './listener.js';
import { CHANNEL } from './schema.js';

export interface Lease {
  /** The thread as it stood once the lease was taken, if that was asked for. */
  readonly rows: LogRow[];
  /** Resolves to the ids of the thread's files. */
  release(): Promise<string[]>;
}

export interface Leases {
  take(name: string, waitMs: number, onLost?: () => void, read?: { since?: ThreadVersion }): Promise<Lease | undefined>;
  isHeld(name: string): Promise<boolean>;
  isHeldHere(name: string): boolean;
}

const RENEW = `
  UPDATE agui_leases l SET renewed_at = clock_timestamp()
  FROM unnest($1::text[], $2::text[], $3::text[]) AS own (name, holder, topic)
  WHERE l.key = agui_digest(own.name) AND l.holder = own.holder
  RETURNING l.holder, pg_notify('${CHANNEL}', own.topic || ' renewed'), set_config('synchronous_commit', 'off', true)`;

/** Locks between hosts: rows that one statement renews together, so that a run holds no connection. */
export function postgresLeases(query: Query, listener: Listener, { leaseMs, stallMs }: Required<LeaseOptions>): Leases {
  const inRealm = realmLocks();
  /** By holder. */
  const held = new Map<string, { readonly name: string; readonly onLost?: () => void }>();
  let renewal: ReturnType<typeof setInterval> | undefined;
  let abandoning: Promise<unknown> = Promise.resolve();

  /** A lease that has only run out is still its holder's. */
  async function renew(): Promise<void> {
    const leases = [...held];
    const names = leases.map(([, { name }]) => name);
    const values = [names, leases.map(([holder]) => holder), names.map(topicOf)];
    // A run meets the same fault at its next append, where it is reported.
    const rows = await query<{ holder: string }>(RENEW, values, leaseMs / 4).catch(() => undefined);
    const renewed = new Set(rows?.map(({ holder }) => holder));
    for (const [holder, { onLost }] of leases) if (rows && !renewed.has(holder) && forget(holder)) onLost?.();
  }

  function forget(holder: string): boolean {
    const wasHeld = held.delete(holder);
    if (held.size === 0) {
      clearInterval(renewal);
      renewal = undefined;
    }
    return wasHeld;
  }

  async function unlock(name: string, holder: string, retryMs?: number): Promise<string[]> {
    const values = [name, holder, topicOf(name)];
    const rows = await query<{ id: string }>('SELECT id FROM agui_unlock($1, $2, $3)', values, retryMs);
    return rows.map(({ id }) => id);
  }

  /** After a fault the row may be there. As this host is alive, others would take it for stalled, and wait. */
  function abandon(name: string, holder: string, fault: unknown): never {
    const deadline = performance.now() + stallMs;
    const retry = () => unlock(name, holder, deadline - performance.now());
    abandoning = abandoning.then(retry).catch(() => {});
    throw fault;
  }

  async function lease(values: unknown[], deadline: number): Promise<LogRow[] | undefined> {
    for (let delay = 10; ; delay = Math.min(2 * delay, 100)) {
      const rows = await query<LogRow>('SELECT * FROM agui_lock($1, $2, $3, $4, $5, $6, $7, $8)', values);
      if (rows.length > 0) return rows;
      if (performance.now() >= deadline) return undefined;
      await pause(Math.min(delay, deadline - performance.now()));
    }
  }

  const take: Leases['take'] = async (name, waitMs, onLost, read) => {
    const deadline = performance.now() + waitMs;
    const releaseInRealm = await inRealm.take(name, waitMs);
    if (!releaseInRealm) return undefined;
    const stopListening = listener.keepOpen();
    const holder = crypto.randomUUID();
    const leave = () => {
      stopListening();
      return releaseInRealm();
    };
    let rows: LogRow[] | undefined;
    try {
      const values = [name, holder, listener.hostId, leaseMs, stallMs, Boolean(read), ...versionValues(read?.since)];
      rows = await lease(values, deadline).catch((fault) => abandon(name, holder, fault));
    } finally {
      if (!rows) await leave();
    }
    if (!rows) return undefined;
    held.set(holder, { name, onLost });
    renewal ??= setInterval(renew, leaseMs / 4);
    return {
      rows,
      release() {
        forget(holder);
        return unlock(name, holder)
          .catch((fault) => abandon(name, holder, fault))
          .finally(leave);
      },
    };
  };

  const isHeldHere = (name: string) => [...held.values()].some((lease) => lease.name === name);

  async function isHeld(name: string): Promise<boolean> {
    // A holder in this process is known to be alive, however late it is with its renewal.
    if (isHeldHere(name)) return true;
    const rows = await query('SELECT FROM agui_leases l WHERE key = agui_digest($1) AND agui_is_held(l)', [name]);
    return rows.length > 0;
  }
  return { take, isHeld, isHeldHere };
}
