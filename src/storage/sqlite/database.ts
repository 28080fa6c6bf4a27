import { StorageError } from '../storage-error.js';

type SqlValue = string | number | Uint8Array;

/** What the store uses of a `node:sqlite` or better-sqlite3 database. */
export interface SqliteDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): SqliteStatement;
}

export interface SqliteStatement {
  run(...values: SqlValue[]): { changes: number | bigint };
  all(...values: SqlValue[]): unknown[];
}

export interface Sql {
  rows<Row>(sql: string, ...values: SqlValue[]): Row[];
  /** True if the statement changed a row. */
  change(sql: string, ...values: SqlValue[]): boolean;
  transaction<T>(mode: 'DEFERRED' | 'IMMEDIATE', work: () => T): T;
  /** Has the commits of `work` reach the disk, whatever the database's own setting. */
  durably<T>(work: () => T): T;
}

const SYNCHRONOUS_EXTRA = 3;

// It only ever gains tables: a process of an older release may share the file, and inserts its rows by position.
// For the same reason triggers, which that process runs too, remove a deleted thread's appends and files.
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS agui_heads (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, principal TEXT NOT NULL, threadId TEXT NOT NULL,
    creation TEXT NOT NULL, count INTEGER NOT NULL, title TEXT NOT NULL,
    createdAt INTEGER NOT NULL, updatedAt INTEGER NOT NULL);
  CREATE INDEX IF NOT EXISTS agui_heads_by_change ON agui_heads (namespace, principal, updatedAt DESC, threadId);
  CREATE TABLE IF NOT EXISTS agui_chunks (
    key TEXT NOT NULL, start INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (key, start));
  CREATE TABLE IF NOT EXISTS agui_appends (
    key TEXT NOT NULL, start INTEGER NOT NULL, count INTEGER NOT NULL, id TEXT NOT NULL, status TEXT NOT NULL,
    PRIMARY KEY (key, start)) WITHOUT ROWID;
  CREATE TRIGGER IF NOT EXISTS agui_chunk_deleted AFTER DELETE ON agui_chunks BEGIN
    DELETE FROM agui_appends WHERE key = old.key AND start = old.start; END;
  CREATE TABLE IF NOT EXISTS agui_notes (
    key TEXT NOT NULL, name TEXT NOT NULL, namespace TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (key, name));
  CREATE TABLE IF NOT EXISTS agui_files (key TEXT NOT NULL, id TEXT NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (key, id));
  CREATE TRIGGER IF NOT EXISTS agui_log_deleted AFTER DELETE ON agui_chunks WHEN old.start = 0 BEGIN
    DELETE FROM agui_files WHERE key = old.key; END;
  CREATE TABLE IF NOT EXISTS agui_leases (key TEXT PRIMARY KEY, holder TEXT NOT NULL, expires INTEGER NOT NULL);
`;

// Triggers keep each thread's size, so it stays right while an older release writes.
const SIZES = `
  CREATE TABLE agui_sizes (key TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
  INSERT INTO agui_sizes SELECT key, sum(bytes) FROM (
    SELECT key, length(CAST(json AS BLOB)) AS bytes FROM agui_chunks
    UNION ALL SELECT key, length(bytes) FROM agui_files) GROUP BY key;
  CREATE TRIGGER agui_chunk_measured AFTER INSERT ON agui_chunks BEGIN
    INSERT INTO agui_sizes VALUES (new.key, length(CAST(new.json AS BLOB)))
    ON CONFLICT (key) DO UPDATE SET bytes = bytes + excluded.bytes; END;
  CREATE TRIGGER agui_file_measured AFTER INSERT ON agui_files BEGIN
    UPDATE agui_sizes SET bytes = bytes + length(new.bytes) WHERE key = new.key; END;
  CREATE TRIGGER agui_file_deleted AFTER DELETE ON agui_files BEGIN
    UPDATE agui_sizes SET bytes = bytes - length(old.bytes) WHERE key = old.key; END;
  CREATE TRIGGER agui_head_deleted AFTER DELETE ON agui_heads
  WHEN NOT EXISTS (SELECT 1 FROM agui_chunks WHERE key = old.key) BEGIN
    DELETE FROM agui_sizes WHERE key = old.key; END;
`;

/** Creates the tables, and wraps the database with cached statements and storage errors. */
export function prepareDatabase(database: SqliteDatabase): Sql {
  const statements = new Map<string, SqliteStatement>();

  function using<T>(sql: string, work: (statement: SqliteStatement) => T): T {
    try {
      const statement = statements.get(sql) ?? database.prepare(sql);
      statements.set(sql, statement);
      return work(statement);
    } catch (cause) {
      const { message } = cause as Error;
      // The two drivers share SQLite's messages, but not its error codes.
      const code = /disk is full/.test(message) ? 'ERR_STORAGE_FULL' : 'ERR_STORAGE_UNAVAILABLE';
      throw new StorageError(code, `The SQLite database refused a statement: ${message}`, { cause });
    }
  }

  const sql: Sql = {
    rows: <Row>(text: string, ...values: SqlValue[]) => using(text, (statement) => statement.all(...values) as Row[]),
    change: (text, ...values) => using(text, (statement) => statement.run(...values).changes > 0),
    transaction(mode, work) {
      sql.change(`BEGIN ${mode}`);
      try {
        const result = work();
        sql.change('COMMIT');
        return result;
      } catch (error) {
        try {
          database.exec('ROLLBACK');
        } catch {
          // After some faults, such as a full disk, SQLite has rolled back by itself.
        }
        throw error;
      }
    },
    // In WAL mode, better-sqlite3 by default lets a power cut undo the latest commits. With a rollback journal even
    // FULL does: the commit is the journal's removal, which only EXTRA syncs.
    durably(work) {
      const level = sql.rows<{ synchronous: number }>('SELECT * FROM pragma_synchronous')[0]?.synchronous;
      if (Number(level) >= SYNCHRONOUS_EXTRA) return work();
      database.exec(`PRAGMA synchronous = ${SYNCHRONOUS_EXTRA}`);
      try {
        return work();
      } finally {
        database.exec(`PRAGMA synchronous = ${level}`);
      }
    },
  };

  // `node:sqlite` by default fails at once when another process is writing.
  if (sql.rows<{ timeout: number }>('PRAGMA busy_timeout')[0]?.timeout === 0) {
    database.exec('PRAGMA busy_timeout = 5000');
  }
  database.exec(SCHEMA);
  const hasSizes = () => sql.rows("SELECT 1 FROM sqlite_master WHERE name = 'agui_sizes'").length > 0;
  if (!hasSizes()) sql.transaction('IMMEDIATE', () => hasSizes() || database.exec(SIZES));
  return sql;
}
