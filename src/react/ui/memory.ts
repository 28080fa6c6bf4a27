// What the chat keeps for each thread in the page: the draft, and the answers that were given.
import { useEffect, useSyncExternalStore } from 'react';
import type { AgUiClient, AgUiThread } from '../../client.js';
import { useProvided } from '../provider.js';
import type { Exchange } from './cards/exchanges.js';
import { type ChatStorage, type SavedInput, StorageEntry } from './saved-input.js';

interface Kept {
  readonly draft: string;
  readonly files: readonly File[];
  readonly exchanges: readonly Exchange[];
}

const NOTHING: Kept = { draft: '', files: [], exchanges: [] };

/** By the client's own thread, so that the client which an app makes for the next person starts with none. */
const memories = /* @__PURE__ */ new WeakMap<AgUiThread, ThreadMemory>();

let memoryCount = 0;

export class ThreadMemory {
  /** A React key for all that the chat shows of this thread. */
  readonly id = ++memoryCount;
  kept = NOTHING;
  readonly thread: AgUiThread;
  readonly #entry: StorageEntry;
  readonly #listeners = new Set<() => void>();
  /** Until the thread has loaded, nobody can tell whose the saved input is, so it is neither shown nor replaced. */
  #state:
    | { readonly phase: 'loading'; readonly saved: SavedInput | undefined }
    | { readonly phase: 'loaded'; readonly messageId: string | undefined };

  constructor(thread: AgUiThread, entry: StorageEntry) {
    this.thread = thread;
    this.#entry = entry;
    this.#state = { phase: 'loading', saved: entry.read() };
  }

  update(changes: Partial<Kept>): void {
    this.kept = { ...this.kept, ...changes };
    this.#save();
    for (const listener of this.#listeners) listener();
  }

  attach(files: Iterable<File>): void {
    this.update({ files: [...this.kept.files, ...files] });
  }

  /** Puts what could not be sent back into the composer, ahead of anything newer. */
  putBack(draft: string, files: readonly File[] = []): void {
    this.update({ draft: [draft, this.kept.draft].filter(Boolean).join('\n'), files: [...files, ...this.kept.files] });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Restores and saves as the thread changes, until the function that it returns is called. */
  connect(): () => void {
    const unsubscribe = this.thread.subscribe(() => this.#onThreadChange());
    const onLeave = () => this.#save(Date.now());
    addEventListener('pagehide', onLeave);
    this.#onThreadChange();
    return () => {
      unsubscribe();
      removeEventListener('pagehide', onLeave);
    };
  }

  #onThreadChange(): void {
    const { status, messages } = this.thread.getSnapshot();
    // An app gives everyone the same initial messages.
    const initial = this.thread.getServerSnapshot().messages;
    const messageId = messages.find(({ id, role }, at) => role === 'user' && id !== initial[at]?.id)?.id;
    const before = this.#state;
    if (status === 'loading' || (status === 'error' && !messageId)) return;
    if (before.phase === 'loaded' && before.messageId === messageId) return;
    this.#state = { phase: 'loaded', messageId };

    const saved = before.phase === 'loading' ? before.saved : undefined;
    const isOwn = saved?.messageId ? messages.some(({ id }) => id === saved.messageId) : !messageId;
    if (saved && isOwn) {
      this.kept = { ...this.kept, exchanges: saved.exchanges };
      this.putBack(saved.draft);
    } else this.#save();
  }

  #save(leftAt?: number): void {
    if (this.#state.phase === 'loading') return;
    const { messageId } = this.#state;
    const { draft, exchanges } = this.kept;
    this.#entry.write(messageId || leftAt ? { draft, exchanges, messageId, leftAt } : undefined);
  }
}

export function useThreadMemory(storage: ChatStorage | null | undefined): ThreadMemory {
  const { client, threadId } = useProvided('<Chat>');
  const thread = client.thread(threadId, { lazy: true });
  const memory = memories.get(thread) ?? new ThreadMemory(thread, new StorageEntry(storage, client, threadId));
  memories.set(thread, memory);
  // Not a layout effect: subscribing loads the thread, and the devtools start to listen before that.
  useEffect(() => memory.connect(), [memory]);
  return memory;
}

export function forgetThread(storage: ChatStorage | null | undefined, client: AgUiClient, threadId: string): void {
  memories.get(client.thread(threadId, { lazy: true }))?.update(NOTHING);
  new StorageEntry(storage, client, threadId).write();
}

export function useKept<Name extends keyof Kept>(memory: ThreadMemory, name: Name): Kept[Name] {
  return useSyncExternalStore(
    memory.subscribe,
    () => memory.kept[name],
    () => NOTHING[name],
  );
}
