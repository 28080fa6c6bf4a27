// Runs in Node.
import { join } from 'node:path';
import { memorySessions, sqliteSessions } from 'agui-local/storage';
import { agent } from '../mocks/agent.js';
import { responder } from './runtimes/hosting.js';
import { timeResponse } from './time-response.js';

/** The driver is passed in, because a native addon cannot be bundled. */
export function stores(Database, folder) {
  const plain = new Database(join(folder, 'plain.db'));
  const wal = new Database(join(folder, 'wal.db'));
  wal.pragma('journal_mode = WAL');
  const timer = (sessions) => {
    const respond = responder(agent, { sessions });
    return (work) => timeResponse({ respond }, work);
  };
  return {
    memory: timer(memorySessions()),
    SQLite: timer(sqliteSessions(plain)),
    'SQLite with WAL': timer(sqliteSessions(wal)),
    close: () => [plain.close(), wal.close()],
  };
}
