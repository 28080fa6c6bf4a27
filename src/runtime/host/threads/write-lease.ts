import type { Append, SessionStore, StoredRecords, ThreadKey, ThreadVersion } from '../../../storage/session-store.js';
import { RunFailure } from '../../engine/failures.js';
import { LogWriter } from '../../engine/log/log-writer.js';
import type { LogRecord } from '../../engine/log/records.js';
import { deferred, type Timers } from '../../shared/waiting.js';
import { idSequence } from '../random-id.js';
import { activityOf } from './activity.js';
import { storeChanges } from './store-changes.js';
import type { StoredThread, StoredThreads } from './stored-threads.js';

/** A thread's lock, and with it the right to write anything to its log. */
export interface WriteLease {
  readonly stored: StoredThread;
  readonly writer: LogWriter;
  /** Folds the commands that other hosts have stored by now. */
  catchUp(): Promise<void>;
  /** Resolves to the ids of the thread's files, if the store tells them on the way. */
  release(): Promise<string[] | undefined>;
}

/**
 * Undefined if the lock is still taken after `waitMs`. Other hosts may go on adding commands to the log, and
 * `onCommands` is called once those are folded. Any other write of theirs fails the writer.
 */
export async function takeLease(
  threads: StoredThreads,
  key: ThreadKey,
  waitMs: number,
  onCommands: () => void,
): Promise<WriteLease | undefined> {
  const { sessions, timers } = threads;
  // Work that an agent has given up on must not keep a process alive through these checks.
  const background: Timers = { after: (ms, run) => timers.after(ms, run, { isBackground: true }) };
  const changes = storeChanges(sessions, background, key);
  const lost = deferred();
  const checkedOut = await threads.checkOut(key, waitMs, lost.resolve).catch((error) => {
    changes.stop();
    throw error;
  });
  if (!checkedOut) return void changes.stop();
  const { stored, unlock } = checkedOut;

  // Commits and reads both move `stored.version`, so they take turns.
  let latest: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = latest.then(work);
    latest = result.catch(() => {});
    return result;
  }

  const newId = idSequence();
  let isHeld = true;
  /** Folds what others have added. The result is a failure if that is anything but commands. */
  function fold(read: StoredRecords | undefined): 'unchanged' | 'commands' | RunFailure {
    const { version } = stored;
    if (version && version.creation !== read?.version.creation) return new RunFailure('ERR_THREAD_NOT_FOUND');
    const records = (read?.records ?? []) as LogRecord[];
    const follows = (read?.from ?? 0) === (version?.count ?? 0);
    if (!isHeld || !follows || records.some(({ type }) => type !== 'command' && type !== 'format')) return overtaken();
    if (records.length === 0) return 'unchanged';
    stored.log.load(records);
    stored.version = read?.version;
    onCommands();
    return 'commands';
  }

  async function commit(records: readonly LogRecord[], status: Append['status']): Promise<void> {
    const version = await threads.append(key, stored.version, records, status, newId('append'));
    if (version) return void Object.assign(stored, { version });
    const found = fold(await threads.use((sessions) => sessions.read(key, stored.version)));
    if (found !== 'commands') throw found === 'unchanged' ? overtaken() : found;
    return commit(records, activityOf(stored.log));
  }

  async function check(store: SessionStore): Promise<void> {
    const found = fold(await store.read(key, stored.version));
    if (found instanceof RunFailure) writer.fail(found);
  }

  const writer = new LogWriter(
    stored.log,
    (records) => {
      // By the time that this commit has its turn, the log may hold the next batch too.
      const status = activityOf(stored.log);
      return inTurn(() => commit(records, status));
    },
    timers,
  );
  void lost.promise.then(() => writer.fail(overtaken()));
  /** This host hears of its own appends too. */
  async function checkUnlessKnown(told: ThreadVersion | undefined): Promise<undefined> {
    const isKnown = told && told.creation === stored.version?.creation && told.count <= stored.version.count;
    if (!isKnown) await check(sessions);
  }
  // A store that has failed is reported by the next commit.
  changes.start((told) => inTurn(() => checkUnlessKnown(told)).catch(() => 'again' as const));
  return {
    stored,
    writer,
    catchUp: () => inTurn(() => threads.use(check)),
    release() {
      isHeld = false;
      changes.stop();
      // After a failed commit, the folded log is ahead of the store.
      if (writer.close()) threads.checkIn(key, stored);
      return unlock();
    },
  };
}

const overtaken = () => new RunFailure('ERR_CONCURRENT_RUN');
