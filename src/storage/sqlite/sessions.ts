import { type LeaseOptions, leaseTimes } from '../lease-options.js';
import {
  type Append,
  keyText,
  type SessionStore,
  type StoredFile,
  type StoredNote,
  type ThreadKey,
  type ThreadVersion,
} from '../session-store.js';
import {
  type AppendReceipt,
  firstUnread,
  isAt,
  limitOf,
  nextHead,
  parseChunks,
  repeatedVersion,
  startOf,
  summaryOf,
  type ThreadHead,
  versionOf,
} from '../thread-head.js';
import { prepareDatabase, type SqliteDatabase } from './database.js';
import { sqliteLeases } from './leases.js';

export interface SqliteSessionsOptions extends LeaseOptions {}

// A status counts only if its append is the latest: an older release records none.
const SELECT_HEADS = `
  SELECT *, (SELECT CASE WHEN last.count = head.count THEN status END FROM agui_appends AS last
             WHERE last.key = head.key ORDER BY start DESC LIMIT 1) AS status,
    (SELECT bytes FROM agui_sizes WHERE key = head.key) AS bytes
  FROM agui_heads AS head`;
const WRITE_HEAD = `
  INSERT INTO agui_heads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
  ON CONFLICT (key) DO UPDATE SET count = excluded.count, title = excluded.title, updatedAt = excluded.updatedAt`;
const NO_LIMIT = -1;

/**
 * Makes a store that keeps threads in an open `node:sqlite` or better-sqlite3 database. It creates its own `agui_*`
 * tables. Several processes can share the file.
 *
 * @example
 * streamHandler({ agent, threads, sessions: sqliteSessions(new DatabaseSync('threads.db')) });
 */
export function sqliteSessions(database: SqliteDatabase, options: SqliteSessionsOptions = {}): SessionStore {
  if (typeof database?.prepare !== 'function' || typeof database.exec !== 'function') {
    throw new TypeError(
      'sqliteSessions takes an open database from node:sqlite or better-sqlite3, not a path or a promise.',
    );
  }
  const sql = prepareDatabase(database);
  const leases = sqliteLeases(sql, leaseTimes(options));

  const column = (query: string, ...values: (string | number)[]): string[] =>
    sql.rows<{ json: string }>(query, ...values).map(({ json }) => json);
  const parsed = <T>(query: string, ...values: string[]): T[] =>
    column(query, ...values).map((json) => JSON.parse(json));
  const readHead = (key: ThreadKey) => sql.rows<ThreadHead>(`${SELECT_HEADS} WHERE key = ?`, keyText(key))[0];

  function insertFile(key: ThreadKey, { id, bytes }: StoredFile): void {
    // A driver may bind an empty array as NULL.
    sql.change("INSERT OR IGNORE INTO agui_files VALUES (?, ?, coalesce(?, x''))", keyText(key), id, bytes);
  }

  function appendTo(key: ThreadKey, append: Append): ThreadVersion | undefined {
    const before = readHead(key);
    const head = nextHead(key.threadId, before, append);
    const start = startOf(append);
    if (!head) {
      const query = 'SELECT id, count FROM agui_appends WHERE key = ? AND start = ?';
      return repeatedVersion(before, sql.rows<AppendReceipt>(query, keyText(key), start)[0], append);
    }
    sql.change(
      'INSERT INTO agui_appends VALUES (?, ?, ?, ?, ?)',
      keyText(key),
      start,
      head.count,
      append.id,
      append.status,
    );
    sql.change('INSERT INTO agui_chunks VALUES (?, ?, ?)', keyText(key), start, JSON.stringify(append.records));
    for (const file of append.files ?? []) insertFile(key, file);
    const names = [keyText(key), key.namespace, key.principal, key.threadId];
    const values = [head.creation, head.count, head.title, head.createdAt, head.updatedAt];
    sql.change(WRITE_HEAD, ...names, ...values);
    return versionOf(head);
  }

  return {
    read: async (key, since) =>
      sql.transaction('DEFERRED', () => {
        const head = readHead(key);
        if (!head) return undefined;
        const from = firstUnread(head, since);
        const query = 'SELECT json FROM agui_chunks WHERE key = ? AND start >= ? ORDER BY start';
        return parseChunks(head, from, column(query, keyText(key), from));
      }),

    async append(key, append) {
      const commit = () => sql.transaction('IMMEDIATE', () => appendTo(key, append));
      return append.durable ? sql.durably(commit) : commit();
    },

    async list({ namespace, principal }, page) {
      const { updatedAt, threadId } = page?.after ?? { updatedAt: Number.MAX_VALUE, threadId: '' };
      const query = `${SELECT_HEADS}
        WHERE namespace = ? AND principal = ? AND updatedAt <= ? AND (updatedAt < ? OR threadId > ?)
        ORDER BY updatedAt DESC, threadId LIMIT ?`;
      const values = [namespace, principal, updatedAt, updatedAt, threadId, limitOf(page) ?? NO_LIMIT];
      return sql.rows<ThreadHead>(query, ...values).map(summaryOf);
    },

    async summary(key) {
      const head = readHead(key);
      return head && summaryOf(head);
    },

    async storedBytes({ namespace, principal }) {
      const query =
        'SELECT total(bytes) AS bytes FROM agui_heads JOIN agui_sizes USING (key) WHERE namespace = ? AND principal = ?';
      return sql.rows<{ bytes: number }>(query, namespace, principal)[0]?.bytes ?? 0;
    },

    rename: async (key, title) => sql.change('UPDATE agui_heads SET title = ? WHERE key = ?', title, keyText(key)),

    delete: async (key) =>
      sql.transaction('IMMEDIATE', () => {
        sql.change('DELETE FROM agui_chunks WHERE key = ?', keyText(key));
        sql.change('DELETE FROM agui_notes WHERE key = ?', keyText(key));
        sql.change('DELETE FROM agui_files WHERE key = ?', keyText(key));
        return sql.change('DELETE FROM agui_heads WHERE key = ?', keyText(key));
      }),

    addNote: async (key, name, value) =>
      sql.change(
        'INSERT OR IGNORE INTO agui_notes SELECT key, ?, namespace, ? FROM agui_heads WHERE key = ?',
        name,
        JSON.stringify({ key, name, value }),
        keyText(key),
      ),

    readNote: async (key, name) =>
      parsed<StoredNote>('SELECT note AS json FROM agui_notes WHERE key = ? AND name = ?', keyText(key), name)[0]
        ?.value,

    listNotes: async (namespace, prefix) =>
      parsed('SELECT note AS json FROM agui_notes WHERE namespace = ? AND instr(name, ?) = 1', namespace, prefix),

    addFile: async (key, file) =>
      sql.transaction('IMMEDIATE', () => {
        const exists = readHead(key) !== undefined;
        if (exists) insertFile(key, file);
        return exists;
      }),

    async readFile(key, id) {
      const query = 'SELECT bytes FROM agui_files WHERE key = ? AND id = ?';
      return sql.rows<Pick<StoredFile, 'bytes'>>(query, keyText(key), id)[0]?.bytes;
    },

    listFiles: async (key) =>
      sql.rows<Pick<StoredFile, 'id'>>('SELECT id FROM agui_files WHERE key = ?', keyText(key)).map(({ id }) => id),

    removeFiles: async (key, expected, ids) =>
      sql.transaction('IMMEDIATE', () => {
        if (!isAt(readHead(key), expected)) return;
        for (const id of ids) sql.change('DELETE FROM agui_files WHERE key = ? AND id = ?', keyText(key), id);
      }),

    lock: (key, waitMs, onLost) => leases.take(keyText(key), waitMs, onLost),
    isLocked: (key) => leases.isHeld(keyText(key)),
  };
}
