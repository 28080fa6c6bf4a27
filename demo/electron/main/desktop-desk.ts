import { realpathSync } from 'node:fs';
import type { StreamHandler } from 'agui-local';
import { appHandler } from 'agui-local/electron';
import { type SqliteDatabase, sqliteSessions } from 'agui-local/storage';
import { supportDesk } from '../../agent/index.js';
import { FILE_RULES } from './file-script.js';
import { fileTools } from './file-tools.js';
import { sqliteOrders } from './sqlite-orders.js';

interface DesktopDeskOptions {
  /** All that the file tools can reach. */
  readonly folder: string;
  readonly database: SqliteDatabase;
  readonly pageFolder: string;
}

/** Everything that the app serves. It needs nothing of Electron's. */
export function desktopDesk({ folder, database, pageFolder }: DesktopDeskOptions): StreamHandler {
  const root = realpathSync.native(folder);
  const agent = supportDesk({ orders: sqliteOrders(database), tools: fileTools(root), rules: FILE_RULES, delayMs: 15 });
  // Each folder has its own threads, so a write that was proposed for one cannot be approved into another.
  return appHandler({ agent, pageFolder, sessions: sqliteSessions(database), namespace: root });
}
