import { isStale, startsTurn } from '../../engine/commands.js';
import type { Command } from '../../engine/log/command.js';
import { rewindBefore } from '../../engine/log/rewinds.js';
import type { ThreadLog } from '../../engine/log/thread-log.js';
import { changedParts } from '../../shared/parts.js';
import type { IncomingFiles } from '../files/file-store.js';
import { isInlineFileId, readInlineFile } from '../files/inline-files.js';
import { hasParts, takeFiles } from '../files/intake.js';
import { HostError, invalidInput, threadChanged, threadNotFound } from '../host-error.js';
import { storedSize } from '../limits/caller-usage.js';
import { demandOf, wouldWait } from '../limits/command-demands.js';
import { assertCommand } from './command-checks.js';
import { heldThread } from './held-thread.js';
import type { Delivery, Mailbox } from './mailbox.js';
import { unlessStopped, watchForStop } from './stopping.js';
import type { StoredThread } from './stored-threads.js';
import { isForThread, type Submission } from './submission.js';
import type { ThreadSetup } from './thread-setup.js';

/** The whole command, or undefined if the thread has had it before. It rejects if the command is refused. */
export async function planCommand(
  delivery: Delivery,
  stored: StoredThread,
  setup: ThreadSetup,
  mailbox: Mailbox,
): Promise<Command | undefined> {
  const { submission } = delivery;
  const { log } = stored;
  if (!isForThread(submission, stored)) throw threadNotFound();
  if (log.hasCommand(submission.command.id)) {
    if (delivery.followerRefusal) throw delivery.followerRefusal;
    return undefined;
  }
  if (isStale(log, submission.command)) throw threadChanged();

  const before = log.thread.state;
  const stop = watchForStop({ mailbox, stored, hangUp: submission.signal, earlier: new Set(log.inbox.keys()) });
  const plan = async () => submission.plan?.(heldThread(log, setup.thread, setup.isPersistent));
  const added = await unlessStopped(plan(), stop.signal, setup.settings.timers).finally(stop.dispose);
  const sent = { ...submission.command, ...added };
  assertCommand(sent);
  const demand = demandOf(log, sent);
  const { usage, threads, key } = setup;
  if (demand !== 'ends' && delivery.followerRefusal) throw delivery.followerRefusal;
  if (demand === 'adds' && submission.queues && wouldWait(log, sent)) usage.checkQueue(key.principal, log);

  const incoming: IncomingFiles = new Map();
  const command = hasParts(sent) ? await withStoredFiles(sent, incoming, delivery, log, setup) : sent;
  assertFits(log, command, submission);
  if (demand === 'adds' && setup.isPersistent) {
    await usage.reserveBytes(key.principal, {
      measure: () => storedSize(command, incoming),
      storing: delivery.promise,
      storedBytes: () => threads.use((sessions) => sessions.storedBytes(key)),
    });
  }
  const isPartial = submission.queues && command.state !== undefined;
  return isPartial ? { ...command, changedParts: changedParts(before, command.state) } : command;
}

function withStoredFiles(
  command: Command,
  incoming: IncomingFiles,
  delivery: Delivery,
  log: ThreadLog,
  { threads, key, limits }: ThreadSetup,
) {
  threads.files.hold(key, incoming, delivery.promise);
  return takeFiles(command, {
    limits,
    incoming,
    read: async (id) => (isInlineFileId(id) ? readInlineFile(log, id) : threads.files.of(key).read(id)),
    onLeftOut: delivery.submission.onFileLeftOut,
  });
}

function assertFits(log: ThreadLog, command: Command, { queues }: Submission): void {
  const { messages, answers, replies, replaces } = command;
  const isAboutThread = queues || answers?.length || replies?.length;
  // Only a message makes a thread: a late approval must not bring a deleted one back.
  if (log.isEmpty && !messages?.length && isAboutThread) throw threadNotFound();
  if (replaces && !(messages?.length && rewindBefore(log.thread, replaces))) {
    throw invalidInput('The message to replace', 'must be a user message of this thread, and come with a new one');
  }
  const { openTurn, turn, queued } = log.thread;
  const hasTurn = messages?.length || openTurn || (command.regenerate && (turn || queued.length > 0));
  if (!hasTurn && (startsTurn(command) || !isAboutThread)) {
    throw new HostError('ERR_NO_USER_TURN', 'messages must end with a new user message.');
  }
}
