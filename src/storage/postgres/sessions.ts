import { checkedMs, type LeaseOptions, leaseTimes } from '../lease-options.js';
import {
  keyText,
  type SessionStore,
  type StoredFile,
  type StoredNote,
  type ThreadKey,
  type ThreadOwner,
  type ThreadSummary,
  type ThreadVersion,
} from '../session-store.js';
import { limitOf } from '../thread-head.js';
import { openDatabase, type PostgresPool } from './database.js';
import { byteaArray, escapeText, type LogRow, recordsIn, topicOf, unescapeText, versionValues } from './encoding.js';
import { postgresLeases } from './leases.js';
import { CHANNEL } from './schema.js';
import { ThreadWatchers } from './watchers.js';

export interface PostgresSessionsOptions extends LeaseOptions {
  /**
   * The pool whose settings make the one connection that listens for changes. Default: the store's own. Behind a
   * transaction pooler, give one that goes straight to the database. `false` polls, and opens nothing beside the pool.
   */
  readonly listen?: PostgresPool | false;
  /** How long an append, or a run's use of a file or note, waits for an unreachable database. Default: 60,000. */
  readonly retryMs?: number;
}

const SELECT_SUMMARIES = `
  SELECT thread_id AS "threadId", title, created_at AS "createdAt", updated_at AS "updatedAt", status, bytes::float8
  FROM agui_threads`;
const THREAD = '(SELECT id FROM agui_threads WHERE key = agui_digest($1))';

const ownerText = ({ namespace, principal }: ThreadOwner) => JSON.stringify([namespace, principal]);

const notesIn = (rows: { note: string }[]): StoredNote[] => rows.map(({ note }) => JSON.parse(note));

const fileValues = (files: readonly StoredFile[] = []) => [
  files.map(({ id }) => escapeText(id)),
  byteaArray(files.map(({ bytes }) => bytes)),
];

/**
 * Makes a store that keeps threads in PostgreSQL, through a `pg` pool. It creates its own `agui_*` tables on first use.
 * Several servers can share the database.
 *
 * @example
 * streamHandler({ agent, threads, sessions: postgresSessions(new Pool({ connectionString })) });
 */
export function postgresSessions(pool: PostgresPool, options: PostgresSessionsOptions = {}): SessionStore {
  const { listen = pool } = options;
  for (const given of new Set([pool, listen || pool])) {
    if (!given?.options || !('Client' in given)) {
      throw new TypeError('postgresSessions takes a Pool from the package "pg", not a client or a connection string.');
    }
    // Without a listener, an idle connection that breaks ends the process. The pool has already dropped it.
    given.on('error', () => {});
  }
  const times = leaseTimes(options);
  const retryMs = checkedMs('retryMs', options.retryMs ?? 60_000, 0);
  const query = openDatabase(pool);
  const watchers = new ThreadWatchers(query, listen, times.leaseMs);
  const leases = postgresLeases(query, watchers.listener, times);

  /** The thread's key is `$1`. */
  const rowsOf = <Row>(key: ThreadKey, text: string, ...values: unknown[]) =>
    query<Row>(text, [keyText(key), ...values]);
  /** For what a run needs besides appends. While the thread runs here, it waits for the database as long as they do. */
  const rowsForRun = <Row>(key: ThreadKey, text: string, ...values: unknown[]) =>
    query<Row>(text, [keyText(key), ...values], leases.isHeldHere(keyText(key)) ? retryMs : undefined);
  const hasRows = async (rows: Promise<unknown[]>) => (await rows).length > 0;

  async function summaries(where: string, ...values: unknown[]): Promise<ThreadSummary[]> {
    const rows = await query<ThreadSummary>(`${SELECT_SUMMARIES} WHERE ${where}`, values);
    return rows.map((row) => ({ ...row, threadId: unescapeText(row.threadId), title: unescapeText(row.title) }));
  }

  return {
    async read(key, since) {
      const rows = await rowsOf<LogRow>(key, 'SELECT * FROM agui_read($1, $2, $3)', ...versionValues(since));
      return recordsIn(rows, key, since);
    },

    async append(key, { id, expected, records, title = '', status, time, durable = false, files }) {
      const name = keyText(key);
      const thread = [
        name,
        ownerText(key),
        [key.namespace, key.principal, key.threadId].map(escapeText),
        topicOf(name),
      ];
      const chunk = [escapeText(id), ...versionValues(expected), records.length, JSON.stringify(records)];
      const values = [...thread, ...chunk, escapeText(title), status, time, durable, ...fileValues(files)];
      // A tool follows, and may block this process. Others must be able to see by then that it is alive.
      if (durable) await watchers.listener.settled();
      const text = 'CALL agui_append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)';
      const [version] = await query<ThreadVersion>(text, values, retryMs);
      return version?.creation ? version : undefined;
    },

    async list(owner, page) {
      const { updatedAt, threadId } = page?.after ?? { updatedAt: Number.MAX_VALUE, threadId: '' };
      const where = `owner = agui_digest($1) AND updated_at <= $2 AND (updated_at < $2 OR thread_id > $3)
        ORDER BY updated_at DESC, thread_id LIMIT $4`;
      return summaries(where, ownerText(owner), updatedAt, escapeText(threadId), limitOf(page));
    },

    summary: async (key) => (await summaries('key = agui_digest($1)', keyText(key)))[0],

    async storedBytes(owner) {
      const text = 'SELECT sum(bytes)::float8 AS bytes FROM agui_threads WHERE owner = agui_digest($1)';
      return (await query<{ bytes: number | null }>(text, [ownerText(owner)]))[0]?.bytes ?? 0;
    },

    rename(key, title) {
      const text = 'UPDATE agui_threads SET title = $2 WHERE key = agui_digest($1) RETURNING id';
      return hasRows(rowsOf(key, text, escapeText(title)));
    },

    delete(key) {
      const text = `DELETE FROM agui_threads WHERE key = agui_digest($1) RETURNING pg_notify('${CHANNEL}', $2)`;
      return hasRows(rowsOf(key, text, topicOf(keyText(key))));
    },

    addNote(key, name, value) {
      // If the reply is lost and the statement is repeated, it must still report that this write won.
      const text = `
        INSERT INTO agui_notes AS n SELECT id, $2, agui_digest($3), $4, $5 FROM agui_threads
        WHERE key = agui_digest($1) FOR KEY SHARE
        ON CONFLICT (thread, name) DO UPDATE SET attempt = n.attempt WHERE n.attempt = $4 RETURNING 1`;
      const note = JSON.stringify({ key, name, value });
      return hasRows(rowsForRun(key, text, escapeText(name), escapeText(key.namespace), crypto.randomUUID(), note));
    },

    async readNote(key, name) {
      const text = `SELECT note FROM agui_notes WHERE thread = ${THREAD} AND name = $2`;
      return notesIn(await rowsForRun(key, text, escapeText(name)))[0]?.value;
    },

    async listNotes(namespace, prefix) {
      const text = 'SELECT note FROM agui_notes WHERE namespace = agui_digest($1) AND starts_with(name, $2)';
      return notesIn(await query(text, [escapeText(namespace), escapeText(prefix)]));
    },

    addFile: (key, file) =>
      hasRows(query('SELECT WHERE agui_add_files($1, $2, $3)', [keyText(key), ...fileValues([file])], retryMs)),

    async readFile(key, id) {
      const text = `SELECT bytes FROM agui_files WHERE thread = ${THREAD} AND id = $2`;
      return (await rowsForRun<Pick<StoredFile, 'bytes'>>(key, text, escapeText(id)))[0]?.bytes;
    },

    async listFiles(key) {
      const rows = await rowsOf<{ id: string }>(key, `SELECT id FROM agui_files WHERE thread = ${THREAD}`);
      return rows.map(({ id }) => unescapeText(id));
    },

    async removeFiles(key, expected, ids) {
      const text = `
        WITH unchanged AS (
          SELECT id FROM agui_threads WHERE key = agui_digest($1) AND creation = $2 AND count = $3 FOR NO KEY UPDATE),
        removed AS (
          DELETE FROM agui_files WHERE thread = (TABLE unchanged) AND id = ANY ($4) RETURNING octet_length(bytes) AS size)
        UPDATE agui_threads SET bytes = bytes - (SELECT coalesce(sum(size), 0) FROM removed) WHERE id = (TABLE unchanged)`;
      await rowsOf(key, text, ...versionValues(expected), ids.map(escapeText));
    },

    async lock(key, waitMs, onLost) {
      const lease = await leases.take(keyText(key), waitMs, onLost);
      return lease && (async () => void (await lease.release()));
    },

    async lockAndRead(key, waitMs, onLost, since) {
      const lease = await leases.take(keyText(key), waitMs, onLost, { since });
      if (!lease) return undefined;
      const release = async () => (await lease.release()).map(unescapeText);
      try {
        return { stored: recordsIn(lease.rows.splice(0), key, since), release };
      } catch (error) {
        await release();
        throw error;
      }
    },

    isLocked: (key) => leases.isHeld(keyText(key)),
    watch: (key, listener) => watchers.watch(keyText(key), listener),
    watchesLocks: true,
  };
}
