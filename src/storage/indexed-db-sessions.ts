import { connectOnDemand, type HeadKey } from './indexed-db-connection.js';
import { realmLocks, webLocks } from './locks.js';
import { keyText, type SessionStore, type ThreadKey } from './session-store.js';
import { firstUnread, newestFirst, nextHead, parseChunks, summaryOf, versionOf } from './thread-head.js';

export interface IndexedDbSessionsOptions {
  /** The database's name. Default: `agui-local`. */
  readonly name?: string;
}

const headKey = ({ namespace, principal, threadId }: ThreadKey): HeadKey => [namespace, principal, threadId];

// An array sorts after every string and number, so it bounds all the keys that extend a prefix.
const startingWith = (...prefix: string[]): IDBKeyRange => IDBKeyRange.bound(prefix, [...prefix, []]);

/** Awaits a transaction's work and its commit. An aborted transaction knows the cause better than its requests. */
async function committed<T>(tx: { done: Promise<void>; error: unknown }, work: () => Promise<T>): Promise<T> {
  try {
    return (await Promise.all([work(), tx.done]))[0];
  } catch (error) {
    throw tx.error ?? error;
  }
}

/** Keeps threads in IndexedDB, shared by the tabs and workers of an origin. */
export function indexedDbSessions({ name = 'agui-local' }: IndexedDbSessionsOptions = {}): SessionStore {
  const withDatabase = connectOnDemand(name);
  // Insecure origins have no Web Locks. Compare-and-set still keeps their tabs safe from each other.
  const takeLock = globalThis.navigator?.locks ? webLocks(navigator.locks) : realmLocks();

  return {
    read: (key, since) =>
      withDatabase((database) => {
        const tx = database.transaction(['heads', 'chunks']);
        return committed(tx, async () => {
          const head = await tx.objectStore('heads').get(headKey(key));
          if (!head) return undefined;
          const from = firstUnread(head, since);
          const unread = IDBKeyRange.bound([...headKey(key), from], [...headKey(key), []]);
          return parseChunks(head, from, from < head.count ? await tx.objectStore('chunks').getAll(unread) : []);
        });
      }),

    append: (key, append) =>
      withDatabase((database) => {
        const json = JSON.stringify(append.records);
        const durability = append.durable ? 'strict' : 'relaxed';
        const tx = database.transaction(['heads', 'chunks'], 'readwrite', { durability });
        return committed(tx, async () => {
          const head = nextHead(key.threadId, await tx.objectStore('heads').get(headKey(key)), append);
          if (!head) return undefined;
          await Promise.all([
            tx.objectStore('chunks').add(json, [...headKey(key), append.expected?.count ?? 0]),
            tx.objectStore('heads').put(head, headKey(key)),
          ]);
          return versionOf(head);
        });
      }),

    list: ({ namespace, principal }) =>
      withDatabase(async (database) => newestFirst(await database.getAll('heads', startingWith(namespace, principal)))),

    summary: (key) =>
      withDatabase(async (database) => {
        const head = await database.get('heads', headKey(key));
        return head && summaryOf(head);
      }),

    rename: (key, title) =>
      withDatabase((database) => {
        const tx = database.transaction('heads', 'readwrite');
        return committed(tx, async () => {
          const head = await tx.store.get(headKey(key));
          if (head) await tx.store.put({ ...head, title }, headKey(key));
          return head !== undefined;
        });
      }),

    delete: (key) =>
      withDatabase((database) => {
        const tx = database.transaction(['heads', 'chunks', 'notes'], 'readwrite');
        return committed(tx, async () => {
          if (!(await tx.objectStore('heads').count(headKey(key)))) return false;
          await Promise.all([
            tx.objectStore('heads').delete(headKey(key)),
            tx.objectStore('chunks').delete(startingWith(...headKey(key))),
            tx.objectStore('notes').delete(startingWith(...headKey(key))),
          ]);
          return true;
        });
      }),

    addNote: (key, noteName, value) =>
      withDatabase((database) => {
        const tx = database.transaction(['heads', 'notes'], 'readwrite', { durability: 'strict' });
        return committed(tx, async () => {
          const notes = tx.objectStore('notes');
          const noteKey: [...HeadKey, string] = [...headKey(key), noteName];
          if (!(await tx.objectStore('heads').count(headKey(key))) || (await notes.count(noteKey))) return false;
          await notes.add({ key, name: noteName, value }, noteKey);
          return true;
        });
      }),

    readNote: (key, noteName) =>
      withDatabase(async (database) => (await database.get('notes', [...headKey(key), noteName]))?.value),

    listNotes: (namespace, prefix) =>
      withDatabase(async (database) => {
        const notes = await database.getAll('notes', startingWith(namespace));
        return notes.filter((note) => note.name.startsWith(prefix));
      }),

    lock: (key, waitMs) => takeLock(`${name}:${keyText(key)}`, waitMs),
  };
}
