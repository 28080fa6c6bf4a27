import {
  type Append,
  keyText,
  type SessionStore,
  type StoredRecords,
  type ThreadKey,
  type ThreadVersion,
} from '../../../storage/session-store.js';
import { StorageError } from '../../../storage/storage-error.js';
import { RunFailure } from '../../engine/failures.js';
import type { LogRecord } from '../../engine/log/records.js';
import { ThreadLog } from '../../engine/log/thread-log.js';
import { textOf } from '../../engine/model/conversation.js';
import { sameJson } from '../../shared/json.js';
import type { Timers } from '../../shared/waiting.js';
import { FileStore } from '../files/file-store.js';
import type { HostSettings } from '../host-options.js';
import { randomId } from '../random-id.js';

const MAX_CACHED_THREADS = 16;
const TITLE_LENGTH = 80;

/** A folded log, and the version of the store that it was read at. */
export interface StoredThread {
  readonly log: ThreadLog;
  version: ThreadVersion | undefined;
}

/** A thread whose lock is held. It is out of the cache until `checkIn`, so that nobody else changes its fold. */
export interface CheckedOutThread {
  readonly stored: StoredThread;
  /** Resolves to the ids of the thread's files, if the store tells them on the way. It never rejects. */
  unlock(): Promise<string[] | undefined>;
}

/** What a store has read along with the lock, and the version that it read from. */
interface EarlyRead {
  readonly since: ThreadVersion | undefined;
  readonly stored: StoredRecords | undefined;
}

/** The host's way to its store. It keeps recent threads folded, and reads only what has been added to them since. */
export class StoredThreads {
  readonly sessions: SessionStore;
  readonly timers: Timers;
  readonly files = new FileStore((work) => this.use(work));
  readonly #settings: HostSettings;
  readonly #cache = new Map<string, StoredThread>();
  /** The latest borrower of each thread. The next waits for it, rather than fold the log a second time. */
  readonly #borrowers = new Map<string, Promise<unknown>>();

  constructor(sessions: SessionStore, settings: HostSettings) {
    this.sessions = sessions;
    this.timers = settings.timers;
    this.#settings = settings;
  }

  /** Uses the store, turning what it throws into a failure in fixed words. */
  async use<T>(work: (sessions: SessionStore) => Promise<T>): Promise<T> {
    try {
      return await work(this.sessions);
    } catch (cause) {
      this.#settings.onError(cause);
      if (cause instanceof RunFailure) throw cause;
      throw new RunFailure(cause instanceof StorageError ? cause.code : 'ERR_STORAGE_UNAVAILABLE', { cause });
    }
  }

  /** Lends the thread as it is stored now. `read` must be done with it when it returns. */
  read<T>(key: ThreadKey, read: (thread: StoredThread) => T): Promise<T> {
    return this.#borrow(key, (thread) => {
      this.checkIn(key, thread);
      return read(thread);
    });
  }

  /** Undefined if the thread's lock is still taken after `waitMs`. */
  async checkOut(key: ThreadKey, waitMs: number, onLost: () => void): Promise<CheckedOutThread | undefined> {
    const since = this.#cache.get(keyText(key))?.version;
    const lock = await this.use(async (sessions) => {
      if (!sessions.lockAndRead) {
        const release = await sessions.lock(key, waitMs, onLost);
        return release && { release: () => release().then(() => undefined), early: undefined };
      }
      const locked = await sessions.lockAndRead(key, waitMs, onLost, since);
      return locked && { release: () => locked.release(), early: { since, stored: locked.stored } };
    });
    if (!lock) return undefined;
    const unlock = () => lock.release().catch((error) => void this.#settings.onError(error));
    try {
      return { stored: await this.#borrow(key, (thread) => thread, lock.early), unlock };
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  checkIn(key: ThreadKey, thread: StoredThread): void {
    if (!thread.version) return;
    this.#cache.set(keyText(key), thread);
    const [oldest = ''] = this.#cache.keys();
    if (this.#cache.size > MAX_CACHED_THREADS) this.#cache.delete(oldest);
  }

  /** Appends by compare-and-set, after `expected`. Undefined if someone else has written since. */
  append(
    key: ThreadKey,
    expected: ThreadVersion | undefined,
    records: readonly LogRecord[],
    status: Append['status'],
    id = randomId('append'),
  ) {
    const append = {
      id,
      expected,
      records,
      files: this.files.toStoreWith(key, records),
      // An effect follows a tool's start, so that must survive a power cut.
      durable: records.some(({ type }) => type === 'started'),
      time: this.#settings.now(),
      title: titleOf(records),
      status,
    };
    return this.use((sessions) =>
      sessions.append(key, append).catch((error) => {
        // Only the reply may have been lost. The store knows the id, so a second attempt finds out and adds nothing twice.
        const wasRefused = error instanceof StorageError && error.code !== 'ERR_STORAGE_UNAVAILABLE';
        return wasRefused ? Promise.reject(error) : sessions.append(key, append);
      }),
    );
  }

  async delete(key: ThreadKey): Promise<void> {
    await this.use((sessions) => sessions.delete(key));
    this.#cache.delete(keyText(key));
  }

  #borrow<T>(key: ThreadKey, borrow: (thread: StoredThread) => T, early?: EarlyRead): Promise<T> {
    const name = keyText(key);
    const load = async () => {
      const cached = this.#cache.get(name);
      this.#cache.delete(name);
      const thread = await this.use(async (sessions): Promise<StoredThread> => {
        const fitsCache = early && sameJson(early.since, cached?.version);
        const stored = fitsCache ? early.stored : await sessions.read(key, cached?.version);
        const log = cached && stored && stored.from > 0 ? cached.log : new ThreadLog();
        log.load(stored?.records ?? []);
        return { log, version: stored?.version };
      });
      return borrow(thread);
    };
    const borrowed = this.#borrowers.get(name)?.then(load, load) ?? load();
    const forget = () => this.#borrowers.get(name) === borrowed && this.#borrowers.delete(name);
    this.#borrowers.set(name, borrowed);
    borrowed.then(forget, forget);
    return borrowed;
  }
}

function titleOf(records: readonly LogRecord[]): string {
  const message = records.find((record) => record.type === 'message');
  if (!message) return '';
  const opening = textOf(message.content)
    .trimStart()
    .slice(0, 4 * TITLE_LENGTH)
    .replace(/\s+/g, ' ');
  return [...opening].slice(0, TITLE_LENGTH).join('').trimEnd();
}
