import { realmLocks } from './locks.js';
import {
  keyText,
  type SessionStore,
  type StoredFile,
  type ThreadKey,
  type ThreadOwner,
  type ThreadSummary,
} from './session-store.js';
import {
  type AppendReceipt,
  firstUnread,
  grown,
  isAt,
  limitOf,
  nextHead,
  parseChunks,
  repeatedVersion,
  sizeOf,
  startOf,
  sum,
  summaryOf,
  type ThreadHead,
  versionOf,
} from './thread-head.js';
import { realmWatchers } from './watchers.js';

interface Chunk extends AppendReceipt {
  readonly start: number;
  readonly json: string;
}

interface MemoryThread {
  readonly key: ThreadKey;
  readonly chunks: Chunk[];
  readonly notes: Map<string, string>;
  readonly files: Map<string, Uint8Array>;
  head: ThreadHead;
}

type Position = Pick<ThreadSummary, 'updatedAt' | 'threadId'>;

function newestFirst(a: Position, b: Position): number {
  return b.updatedAt - a.updatedAt || Number(a.threadId > b.threadId) - Number(a.threadId < b.threadId);
}

function addFileTo(thread: MemoryThread, { id, bytes }: StoredFile): void {
  if (thread.files.has(id)) return;
  thread.files.set(id, new Uint8Array(bytes));
  thread.head = grown(thread.head, bytes.length);
}

/** A store that keeps threads in memory, for tests and trials. They are lost when the process or the page ends. */
export function memorySessions(): SessionStore {
  const threads = new Map<string, MemoryThread>();
  const locks = realmLocks();
  const watchers = realmWatchers();
  const find = (key: ThreadKey) => threads.get(keyText(key));
  const inNamespace = (namespace: string) => [...threads.values()].filter(({ key }) => key.namespace === namespace);
  const headsOf = ({ namespace, principal }: ThreadOwner) =>
    inNamespace(namespace).flatMap(({ key, head }) => (key.principal === principal ? head : []));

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
      const name = keyText(key);
      const existing = threads.get(name);
      const head = nextHead(key.threadId, existing?.head, append);
      const start = startOf(append);
      if (!head) {
        const receipt = existing?.chunks.findLast((chunk) => chunk.start === start);
        return repeatedVersion(existing?.head, receipt, append);
      }
      const thread: MemoryThread = existing ?? { key, head, chunks: [], notes: new Map(), files: new Map() };
      const json = JSON.stringify(append.records);
      thread.chunks.push({ id: append.id, start, count: head.count, json });
      thread.head = grown(head, sizeOf(json));
      for (const file of append.files ?? []) addFileTo(thread, file);
      if (!existing) threads.set(name, thread);
      watchers.notify(name);
      return versionOf(head);
    },

    async list(owner, page) {
      const heads = headsOf(owner).filter((head) => !page?.after || newestFirst(page.after, head) < 0);
      return heads.sort(newestFirst).slice(0, limitOf(page)).map(summaryOf);
    },

    async summary(key) {
      const thread = find(key);
      return thread && summaryOf(thread.head);
    },

    storedBytes: async (owner) => sum(headsOf(owner).map(({ bytes }) => bytes)),

    async rename(key, title) {
      const thread = find(key);
      if (thread) thread.head = { ...thread.head, title };
      return thread !== undefined;
    },

    async delete(key) {
      const existed = threads.delete(keyText(key));
      if (existed) watchers.notify(keyText(key));
      return existed;
    },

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

    async addFile(key, file) {
      const thread = find(key);
      if (thread) addFileTo(thread, file);
      return thread !== undefined;
    },

    readFile: async (key, id) => find(key)?.files.get(id)?.slice(),
    listFiles: async (key) => [...(find(key)?.files.keys() ?? [])],

    async removeFiles(key, expected, ids) {
      const thread = find(key);
      if (!thread || !isAt(thread.head, expected)) return;
      for (const id of ids) {
        thread.head = grown(thread.head, -(thread.files.get(id)?.length ?? 0));
        thread.files.delete(id);
      }
    },

    lock: (key, waitMs) => locks.take(keyText(key), waitMs),
    isLocked: (key) => locks.isHeld(keyText(key)),
    watch: (key, listener) => watchers.watch(keyText(key), listener),
  };
}
