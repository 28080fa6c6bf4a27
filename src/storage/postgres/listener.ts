import { type PostgresPool, QUERY_TIMEOUT_MS } from './database.js';
import { CHANNEL } from './schema.js';

/** What is used of a `pg` client. */
interface Client {
  connect(): Promise<unknown>;
  query(query: { text: string }): Promise<unknown>;
  end(): Promise<void>;
  unref?(): void;
  on(event: 'error' | 'end', listener: () => void): unknown;
  on(event: 'notification', listener: (message: { channel: string; payload?: string }) => void): unknown;
}

export interface ListenerEvents {
  onNotification(payload: string): void;
  /** `isLive` has changed. */
  onChange(): void;
}

type Phase =
  | { readonly name: 'closed' }
  /** `attempt` resolves once it has ended. It is absent if it is unlikely to succeed, and so not worth waiting for. */
  | { readonly name: 'opening'; readonly client: Client; readonly attempt: Promise<void> | undefined }
  | { readonly name: 'live'; readonly client: Client }
  | { readonly name: 'waiting'; readonly timer: Timer };

type Timer = ReturnType<typeof setTimeout>;

const IDLE_MS = 300_000;
const END_CHECK_MS = 1000;
const SETTLE_MS = 1000;
const PROBE_MS = 3000;
const RECONNECT_MS = 500;
/** Behind a pooler every attempt fails, so they are rare. */
const REPROBE_MS = 60_000;

// The kernel answers these probes for a process that is blocked, and nobody does for a machine that has gone.
const KEEPALIVE = `
  SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 10000`;

function inBackground(ms: number, run: () => void): Timer {
  const timer = setTimeout(run, ms);
  (timer as { unref?(): void }).unref?.();
  return timer;
}

/** Made from the pool's own class and settings, so that nothing here imports `pg`. */
function clientOf(pool: PostgresPool): Client | undefined {
  try {
    return new (pool as PostgresPool & { Client: new (options: object) => Client }).Client(pool.options);
  } catch {
    // `pg` throws for a malformed URL, or a certificate file that it cannot read. That is a failure to connect.
    return undefined;
  }
}

/**
 * A host's one connection beside its pool, open while it has runs or followers. It hears notifications, and it holds
 * the advisory lock `hostId`, by which others tell a host that is blocked from one that has died.
 */
export class Listener {
  readonly hostId = String(BigInt.asUintN(62, crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n));
  readonly #pool: PostgresPool | false;
  readonly #events: ListenerEvents;
  readonly #users = new Set<object>();
  /** The probes that are on their way, by their payloads. */
  readonly #probes = new Map<string, () => void>();
  readonly #probeChannel = `agui_probe_${this.hostId}`;
  #phase: Phase = { name: 'closed' };
  #idleTimer: Timer | undefined;

  constructor(pool: PostgresPool | false, events: ListenerEvents) {
    this.#pool = pool;
    this.#events = events;
    if (pool) pool.on('remove', () => pool.ending && this.#close());
  }

  get isLive(): boolean {
    return this.#phase.name === 'live';
  }

  /** Waits, briefly, for a connection that is being opened. */
  async settled(): Promise<void> {
    const attempt = this.#phase.name === 'opening' && this.#phase.attempt;
    if (attempt) await Promise.race([attempt, new Promise<void>((resolve) => inBackground(SETTLE_MS, resolve))]);
  }

  /** Returns the function that ends this. */
  keepOpen(): () => void {
    const user = {};
    this.#users.add(user);
    clearTimeout(this.#idleTimer);
    if (this.#phase.name === 'closed') this.#open();
    return () => {
      if (this.#users.delete(user) && this.#users.size === 0) this.#closeAfter(IDLE_MS);
    };
  }

  /** A pool that ends while it has no connections emits nothing, so this looks at it meanwhile. */
  #closeAfter(ms: number): void {
    if (ms <= 0 || !this.#pool || this.#pool.ending) this.#close();
    else this.#idleTimer = inBackground(END_CHECK_MS, () => this.#closeAfter(ms - END_CHECK_MS));
  }

  /** Reconnects if the connection has gone silent without an error. */
  async verify(): Promise<void> {
    const phase = this.#phase;
    if (phase.name !== 'live' || this.#probes.size > 0) return;
    // A probe that could not be sent says nothing. If the pool is that busy, this connection is all that keeps the leases.
    if (!(await this.#probe().catch(() => true))) this.#reopen(phase.client, RECONNECT_MS);
  }

  #open(isBehindPooler = false): void {
    const pool = this.#pool;
    if (!pool || pool.ending || this.#users.size === 0) return;
    const client = clientOf(pool);
    if (!client) {
      this.#openAfter(RECONNECT_MS);
      return;
    }
    for (const event of ['error', 'end'] as const) client.on(event, () => this.#reopen(client, RECONNECT_MS));
    client.on('notification', ({ channel, payload = '' }) =>
      channel === CHANNEL ? this.#events.onNotification(payload) : this.#probes.get(payload)?.(),
    );
    const attempt = this.#listen(client).catch(() => this.#reopen(client, RECONNECT_MS));
    this.#phase = { name: 'opening', client, attempt: isBehindPooler ? undefined : attempt };
  }

  async #listen(client: Client): Promise<void> {
    const send = (text: string) => client.query({ text, query_timeout: QUERY_TIMEOUT_MS } as { text: string });
    await client.connect();
    // A transaction pooler takes LISTEN and then delivers nothing. So a private channel is tried first.
    await send(`LISTEN ${this.#probeChannel}`);
    if (!(await this.#probe())) return this.#reopen(client, REPROBE_MS);
    await send(`${KEEPALIVE}; LISTEN ${CHANNEL}; SELECT pg_advisory_lock_shared(${this.hostId})`);
    if (!this.#isCurrent(client)) return;
    client.unref?.();
    this.#phase = { name: 'live', client };
    this.#events.onChange();
  }

  /** True if a notification from another connection arrives. */
  #probe(): Promise<boolean> {
    const payload = crypto.randomUUID();
    const query = {
      text: 'SELECT pg_notify($1, $2)',
      values: [this.#probeChannel, payload],
      query_timeout: QUERY_TIMEOUT_MS,
    };
    return new Promise<boolean>((resolve, reject) => {
      this.#probes.set(payload, () => resolve(true));
      // In two steps, so that a process that was blocked meanwhile reads its socket before it gives up.
      const giveUp = () => inBackground(PROBE_MS, () => inBackground(1, () => resolve(false)));
      if (this.#pool) this.#pool.query(query).then(giveUp, reject);
    }).finally(() => this.#probes.delete(payload));
  }

  #isCurrent(client: Client): boolean {
    return 'client' in this.#phase && this.#phase.client === client;
  }

  #reopen(client: Client, afterMs: number): void {
    if (this.#isCurrent(client)) this.#openAfter(afterMs);
  }

  #openAfter(afterMs: number): void {
    const timer = inBackground(afterMs, () => {
      this.#phase = { name: 'closed' };
      this.#open(afterMs === REPROBE_MS);
    });
    this.#close({ name: 'waiting', timer });
  }

  #close(next: Phase = { name: 'closed' }): void {
    const phase = this.#phase;
    this.#phase = next;
    if (phase.name === 'waiting') clearTimeout(phase.timer);
    if ('client' in phase) phase.client.end().catch(() => {});
    if (phase.name === 'live') this.#events.onChange();
  }
}
