import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import BetterSqlite from '../sqlite/index.js';

/** Each driver's class. `node:sqlite` needs Node 22.13, and is undefined before that. */
export const SQLITE_DRIVERS = {
  'better-sqlite3': BetterSqlite,
  'node:sqlite': process.getBuiltinModule('node:sqlite')?.DatabaseSync,
};

/** A database file that lasts for one test. `connect` opens it once more. */
export function sqliteFile(Driver = BetterSqlite) {
  const dir = mkdtempSync(join(tmpdir(), 'agui-local-'));
  const path = join(dir, 'threads.db');
  const connections = [];
  onTestFinished(() => {
    for (const database of connections) if (database.open !== false && database.isOpen !== false) database.close();
    rmSync(dir, { recursive: true });
  });
  function connect() {
    connections.push(new Driver(path));
    return connections.at(-1);
  }
  return { dir, path, connect };
}
