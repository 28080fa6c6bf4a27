import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { desktopDesk } from '../../../demo/electron/main/desktop-desk.js';
import Database from '../../sqlite/index.js';

export const EXAMPLE = fileURLToPath(new URL('../../../demo/electron', import.meta.url));

const VITE = fileURLToPath(new URL('../../../node_modules/vite/bin/vite.js', import.meta.url));

/** Builds the example into its own dist, as `npm start` does. */
export function buildExample() {
  const env = { ...process.env, NODE_ENV: 'production' };
  return promisify(execFile)(process.execPath, [VITE, 'build'], { cwd: EXAMPLE, env });
}

/** The example's main process without Electron, and with better-sqlite3 in place of node:sqlite. */
export function startDesk(disk, { folder = disk('chosen'), pageFolder = disk('page') } = {}) {
  const database = new Database(disk('desk.db'));
  const handler = desktopDesk({ folder, database, pageFolder });
  async function quit() {
    await handler.stopAll();
    database.close();
  }
  onTestFinished(quit);
  return { handler, quit };
}
