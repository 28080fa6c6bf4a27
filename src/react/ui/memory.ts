// What the chat keeps for each thread in the page: the draft, and the answers that were given.
import { useEffect, useSyncExternalStore } from 'react';
import type { AgUiClient, AgUiThread, ThreadError } from '../../client.js';
import { listen, undoAll } from '../../runtime/client/listen.js';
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

/** The client has refused a message's files without sending it, and has dropped the message. */
export const isFileRefusal = (error: ThreadError | undefined): boolean =>
  Boolean(error?.code.startsWith('ERR_ATTACHMENT_')) && error?.status === undefined;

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
  /** The last draft that was sent with files, and the error that the thread showed before. */
  #sent: (Kept & { readonly error: ThreadError | undefined }) | undefined;
  #releaseThread: (() => void) | undefined;

  constructor(thread: AgUiThread, entry: StorageEntry) {
    this.thread = thread;
    this.#entry = entry;
    this.#state = { phase: 'loading', saved: entry.read() };
  }

  update(changes: Partial<Kept>): void {
    this.kept = { ...this.kept, ...changes };
    this.#save();
    // A client forgets old threads unless they have a listener, and the draft would go with them.
    this.#releaseThread?.();
    if (this.kept.draft || this.kept.files.length > 0) this.#releaseThread = this.thread.onCustomEvent(() => {});
    for (const listener of this.#listeners) listener();
  }

  attach(files: Iterable<File>): void {
    this.update({ files: [...this.kept.files, ...files] });
  }

  /** Empties the composer. If the client then refuses the draft's files, the draft comes back. */
  clearForSending(): void {
    if (this.kept.files.length > 0) this.#sent = { ...this.kept, error: this.thread.getSnapshot().error };
    this.update({ draft: '', files: [] });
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
    const disconnect = undoAll(
      this.thread.subscribe(() => this.#onThreadChange()),
      listen(window, 'pagehide', () => this.#save(Date.now())),
    );
    this.#onThreadChange();
    return disconnect;
  }

  #onThreadChange(): void {
    const { status, messages, error } = this.thread.getSnapshot();
    const sent = this.#sent;
    if (sent && error !== sent.error && isFileRefusal(error)) {
      this.#sent = undefined;
      this.putBack(sent.draft, sent.files);
    }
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
