// Runs in Node.
import { memorySessions, sqliteSessions } from 'agui-local/storage';
import Database from 'better-sqlite3';
import { agent } from '../mocks/agent.js';
import { responder } from './runtimes/hosting.js';
import { timeResponse } from './time-response.js';

export function stores(file) {
  const database = new Database(file);
  const timer = (sessions) => {
    const respond = responder(agent, { sessions });
    return (work) => timeResponse({ respond }, work);
  };
  return { memory: timer(memorySessions()), SQLite: timer(sqliteSessions(database)), close: () => database.close() };
}
