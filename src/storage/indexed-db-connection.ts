import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import type { StoredNote } from './session-store.js';
import { StorageError } from './storage-error.js';
import type { ThreadHead } from './thread-head.js';

export type HeadKey = [namespace: string, principal: string, threadId: string];

interface Schema extends DBSchema {
  heads: { key: HeadKey; value: ThreadHead };
  chunks: { key: [creation: string, start: number]; value: string };
  notes: { key: [...HeadKey, name: string]; value: StoredNote };
}

export type Database = IDBPDatabase<Schema>;
export type WithDatabase = <T>(work: (database: Database) => Promise<T>) => Promise<T>;

const SCHEMA_VERSION = 1;
const OPEN_TIMEOUT_MS = 5000;

/** Opens the database on first use, and again after the browser or another tab has closed it. */
export function connectOnDemand(name: string): WithDatabase {
  let connection: Promise<Database> | undefined;

  function open(): Promise<Database> {
    const forget = () => {
      if (connection === opened) connection = undefined;
    };
    const opening = openDB<Schema>(name, SCHEMA_VERSION, {
      upgrade(database) {
        database.createObjectStore('heads');
        database.createObjectStore('chunks');
        database.createObjectStore('notes');
      },
      blocking: () => close(),
      terminated: forget,
    });
    const close = () => {
      forget();
      opening.then((database) => database.close(), forget);
    };
    // An open that is queued behind another tab's blocked upgrade gets no event at all.
    const opened = new Promise<Database>((resolve, reject) => {
      const timer = setTimeout(() => {
        close();
        reject(new StorageError('ERR_STORAGE_BLOCKED', `Another tab is blocking the database "${name}".`));
      }, OPEN_TIMEOUT_MS);
      opening.then(resolve, reject).finally(() => clearTimeout(timer));
    });
    opened.catch(forget);
    return opened;
  }

  return async (work) => {
    try {
      connection ??= open();
      return await work(await connection);
    } catch (error) {
      if (error instanceof StorageError) throw error;
      const kind = (error as Error | null)?.name;
      if (kind === 'InvalidStateError') connection = undefined;
      throw storageErrorFor(kind, name, error);
    }
  };
}

function storageErrorFor(kind: string | undefined, name: string, cause: unknown): StorageError {
  if (kind === 'QuotaExceededError') {
    return new StorageError('ERR_STORAGE_FULL', "This site's storage quota is used up.", { cause });
  }
  if (kind === 'VersionError') {
    return new StorageError('ERR_FORMAT_TOO_NEW', `A newer release has upgraded the database "${name}".`, { cause });
  }
  return new StorageError('ERR_STORAGE_UNAVAILABLE', `The IndexedDB database "${name}" cannot be used.`, { cause });
}
