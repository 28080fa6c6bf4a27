import { realmLocks } from './locks.js';
import { keyText, type SessionStore, type ThreadKey } from './session-store.js';
import {
  firstUnread,
  newestFirst,
  nextHead,
  parseChunks,
  summaryOf,
  type ThreadHead,
  versionOf,
} from './thread-head.js';

interface MemoryThread {
  readonly key: ThreadKey;
  readonly chunks: { readonly start: number; readonly json: string }[];
  readonly notes: Map<string, string>;
  head: ThreadHead;
}

/** Keeps threads for as long as the store itself is referenced. */
export function memorySessions(): SessionStore {
  const threads = new Map<string, MemoryThread>();
  const takeLock = realmLocks();
  const find = (key: ThreadKey) => threads.get(keyText(key));
  const inNamespace = (namespace: string) => [...threads.values()].filter(({ key }) => key.namespace === namespace);

  return {
    async read(key, since) {
      const thread = find(key);
      if (!thread) return undefined;
      const from = firstUnread(thread.head, since);
      const unread = thread.chunks.slice(thread.chunks.findLastIndex(({ start }) => start < from) + 1);
      const chunks = unread.map(({ json }) => json);
      return parseChunks(thread.head, from, chunks);
    },

    async append(key, append) {
      const existing = find(key);
      const head = nextHead(key.threadId, existing?.head, append);
      if (!head) return undefined;
      const thread: MemoryThread = existing ?? { key, head, chunks: [], notes: new Map() };
      thread.chunks.push({ start: append.expected?.count ?? 0, json: JSON.stringify(append.records) });
      thread.head = head;
      if (!existing) threads.set(keyText(key), thread);
      return versionOf(head);
    },

    async list({ namespace, principal }) {
      const owned = inNamespace(namespace).filter(({ key }) => key.principal === principal);
      return newestFirst(owned.map(({ head }) => head));
    },

    async summary(key) {
      const thread = find(key);
      return thread && summaryOf(thread.head);
    },

    async rename(key, title) {
      const thread = find(key);
      if (thread) thread.head = { ...thread.head, title };
      return thread !== undefined;
    },

    delete: async (key) => threads.delete(keyText(key)),

    async addNote(key, name, value) {
      const notes = find(key)?.notes;
      if (!notes || notes.has(name)) return false;
      notes.set(name, JSON.stringify(value));
      return true;
    },

    async readNote(key, name) {
      const json = find(key)?.notes.get(name);
      return json && JSON.parse(json);
    },

    async listNotes(namespace, prefix) {
      return inNamespace(namespace).flatMap(({ key, notes }) =>
        [...notes]
          .filter(([name]) => name.startsWith(prefix))
          .map(([name, json]) => ({ key, name, value: JSON.parse(json) })),
      );
    },

    lock: (key, waitMs) => takeLock(keyText(key), waitMs),
  };
}
