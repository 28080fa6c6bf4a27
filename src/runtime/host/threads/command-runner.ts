import {
  applyCommand,
  combined,
  inboxRecords,
  isOutdated,
  needsRun,
  nextCommands,
  startsTurn,
} from '../../engine/commands.js';
import { cancelOpenWork } from '../../engine/drive.js';
import { type FailureCode, failureCodeOf, RunFailure } from '../../engine/failures.js';
import type { Command } from '../../engine/log/command.js';
import type { LogRecord } from '../../engine/log/records.js';
import type { ThreadLog } from '../../engine/log/thread-log.js';
import { dismiss } from '../../engine/turn-plan.js';
import { within } from '../../shared/waiting.js';
import { prepareCleanUp } from '../files/unused-files.js';
import { demandOf } from '../limits/command-demands.js';
import { activityOf } from './activity.js';
import { type Delivery, type Mailbox, timeLeft } from './mailbox.js';
import { planCommand } from './planning.js';
import type { StoredThread } from './stored-threads.js';
import type { Submission } from './submission.js';
import { type LiveRun, ThreadRuns } from './thread-runs.js';
import type { ThreadSetup } from './thread-setup.js';
import type { WriteLease } from './write-lease.js';

/** Carries out a thread's commands, one at a time, for as long as there are any. It holds the thread's lock. */
export class CommandRunner {
  readonly stored: StoredThread;
  readonly runs: ThreadRuns;
  readonly #setup: ThreadSetup;
  readonly #lease: WriteLease;
  readonly #mailbox: Mailbox;
  readonly #log: ThreadLog;
  /** The commands from the inbox that are being carried out. */
  #underWay: readonly Command[] = [];

  constructor(setup: ThreadSetup, lease: WriteLease, mailbox: Mailbox) {
    this.stored = lease.stored;
    this.runs = new ThreadRuns(setup, lease, mailbox);
    this.#setup = setup;
    this.#lease = lease;
    this.#mailbox = mailbox;
    this.#log = lease.stored.log;
  }

  /** A failed commit ends everything there and then. The lock is free before anyone hears that the thread rests. */
  async work(): Promise<void> {
    let failure: FailureCode | undefined;
    try {
      await this.#lease.writer.unlessFailed(this.#workUntilRest());
    } catch (error) {
      failure = failureCodeOf(error);
      this.#mailbox.close(() => error);
      // Any other failure is the store's, which has been reported and may pass.
      if (failure === 'ERR_RUN_FAILED') await this.#refuseUnderWay(error);
    }
    const letFollowersGo = this.runs.prepareClose(failure);
    const { threads, key, isPersistent, usage } = this.#setup;
    usage.removeRun(key.principal, this.#log);
    const removeUnusedFiles = prepareCleanUp((work) => threads.use(work), key, this.stored);
    const fileIds = await this.#lease.release();
    letFollowersGo();
    // After a failure the log may be ahead of the store. A clean-up that fails is reported, and made up for by the next.
    if (isPersistent && !failure) await removeUnusedFiles(fileIds).catch(() => {});
  }

  async #workUntilRest(): Promise<void> {
    const mailbox = this.#mailbox;
    // The last holder may have carried out what this host forwarded to it.
    mailbox.acknowledge(this.#log);
    while (mailbox.phase !== 'closed') {
      const { changed } = mailbox;
      const run = this.runs.live;
      const [delivery] = mailbox.unread;
      const next = run ? [] : nextCommands(this.#log.thread, [...this.#log.inbox.values()]);
      // A stored stop must not fall on a run that was asked for after it.
      if (next[0]?.stops) await this.#carryOutStored(next);
      else if (delivery) await this.#attendTo(delivery);
      else if (run) await this.#feed(run).then(() => changed);
      else if (next.length > 0 && mailbox.phase === 'open') await this.#carryOutStored(next);
      else mailbox.finish();
    }
  }

  /** Takes the first unread delivery one step on. After any wait, the loop looks at the thread again. */
  async #attendTo(delivery: Delivery): Promise<void> {
    const mailbox = this.#mailbox;
    if (delivery.isInOrder) {
      if (!(await this.#outwaitsRun(delivery))) await this.#accept(delivery).catch(delivery.reject);
      return;
    }
    // Its sender's last command may have gone through another host.
    const arrived = [...mailbox.unread];
    try {
      await this.#lease.catchUp();
      for (const each of arrived) each.isInOrder = true;
    } catch (error) {
      mailbox.take();
      delivery.reject(error);
    }
  }

  /** A request that does not queue waits a moment for the run that is in its way. True if that has ended. */
  async #outwaitsRun(delivery: Delivery): Promise<boolean> {
    const run = this.runs.live;
    if (!run || !this.#isInTheWay(run, delivery)) return false;
    await within(timeLeft(delivery), run.ended, this.#setup.settings.timers);
    return !this.runs.live;
  }

  #isInTheWay({ driver }: LiveRun, { submission }: Delivery): boolean {
    const takesAnswers = this.#log.thread.isWaitingInRun && driver.takesInput;
    return !submission.queues && !this.#log.hasCommand(submission.command.id) && !takesAnswers;
  }

  /** Checks the first unread command, and carries it out or puts it in the inbox. */
  async #accept(delivery: Delivery): Promise<void> {
    const log = this.#log;
    const { runs } = this;
    const { submission } = delivery;
    const { id } = submission.command;
    this.#mailbox.take();
    if (runs.live && this.#isInTheWay(runs.live, delivery)) throw new RunFailure('ERR_CONCURRENT_RUN');

    const planning = planCommand(delivery, this.stored, this.#setup, this.#mailbox);
    if (runs.live) await Promise.race([planning, runs.live.ended]);
    if (submission.plan) runs.emitEnding();
    const planned = await planning;

    const { live } = runs;
    if (!planned) {
      // All that this command had to add was stored the first time, but its run may have died.
      const { unendedRun, frontendTools } = log.thread;
      const isDeadRun = !live && unendedRun !== undefined && log.thread.runs.get(id) === unendedRun;
      return isDeadRun ? runs.start({ id, frontendTools }, [], delivery) : this.#store();
    }
    if (!live) this.#admitRun(planned, submission);
    if (!submission.queues) {
      if (!live) return runs.start(planned, [], delivery);
      return runs.resume(live, planned, delivery).then(() => runs.emitStatus());
    }
    const next = live ? [] : nextCommands(log.thread, [...log.inbox.values(), planned]);
    if (next.length === 1 && next[0] === planned) return this.#carryOut(next, delivery);
    return this.#store(...inboxRecords(planned));
  }

  /** Only a command that has not been stored yet can be refused for the limit on runs. */
  #admitRun(command: Command, { queues }: Submission): void {
    const { usage, key, settings } = this.#setup;
    const log = this.#log;
    if (demandOf(log, command) === 'ends' || (queues && !needsRun(log.thread, command, settings.now()))) return;
    usage.checkRun(key.principal, log);
    usage.addRun(key.principal, log);
  }

  async #carryOutStored(commands: readonly Command[]): Promise<void> {
    this.#underWay = commands;
    await this.#carryOut(commands);
    this.#underWay = [];
  }

  async #carryOut(commands: readonly Command[], delivery?: Delivery): Promise<void> {
    const { thread, inbox } = this.#log;
    const { context } = this.runs;
    const command = combined(thread, commands);
    const { id, stops, continues, emptiesInbox } = command;
    if (isOutdated(this.#log, command)) return this.#store({ type: 'command-end', id, refusal: 'stale' });
    if (needsRun(thread, command, context.now())) return this.runs.start(command, commands, delivery);

    const hasWorkToStop = stops && (thread.unendedRun || thread.openTurn);
    const changesThread = hasWorkToStop || (emptiesInbox && inbox.size > 0) || command.state !== undefined;
    // Opening a thread and asking it to go on, or stopping one that rests, leaves no trace.
    if (delivery && (stops || continues) && !changesThread) return delivery.resolve({});
    const records = context.writer.allOrNothing(() => [
      ...(hasWorkToStop ? cancelOpenWork(context, id) : []),
      applyCommand(context, command),
    ]);
    return this.#store(...records);
  }

  /** Gives the live run whatever in the inbox need not wait for its end. */
  async #feed({ driver, stop }: LiveRun): Promise<void> {
    const { inbox, thread } = this.#log;
    const { context } = this.runs;
    if (inbox.size === 0) return;
    const endings: LogRecord[] = [];
    const before = thread.records.length;
    const isWaiting = thread.isWaitingInRun;
    for (const command of driver.takesInput ? [...inbox.values()] : []) {
      this.#underWay = [command];
      if (!startsTurn(command) && (command.answers?.length || command.replies?.length)) this.runs.takeLocalsOf(command);
      if (isOutdated(this.#log, command)) endings.push({ type: 'command-end', id: command.id, refusal: 'stale' });
      else if (!startsTurn(command) && !command.stops) endings.push(applyCommand(context, command));
      // The work that keeps a waiting run alive may never end, so a new turn does not wait for it.
      else if (isWaiting && command.replaces) stop.abort();
      else if (isWaiting) dismiss(context, command.dismisses ?? []);
    }
    this.#underWay = [];
    if (thread.records.length > before) driver.wake();
    await this.#store(...endings);
  }

  /** Stores, and then tells senders and followers. */
  async #store(...records: LogRecord[]): Promise<void> {
    const storing = this.#lease.writer.store(...records);
    // A live run adds records meanwhile, so the status takes its place directly behind these now.
    if (records.length === 0 || !this.runs.live) await storing;
    this.runs.emitStatus();
    await storing;
    this.#mailbox.acknowledge(this.#log);
  }

  /** A stored command that throws would do so at every attempt, and block all that comes after it. */
  async #refuseUnderWay(error: unknown): Promise<void> {
    const { threads, key, settings } = this.#setup;
    const ids = this.#underWay.map(({ id }) => id);
    settings.onError(error instanceof RunFailure ? error.cause : error);
    // The writer's log may hold half of the command, so this starts again from the store.
    this.#lease.writer.fail(new RunFailure('ERR_RUN_FAILED'));
    const refusing = threads.read(key, ({ log, version }) => {
      const refused = ids.filter((id) => log.inbox.has(id));
      const records = refused.map((id): LogRecord => ({ type: 'command-end', id, refusal: 'failed' }));
      const rest = [...log.inbox.values()].filter(({ id }) => !refused.includes(id));
      return refused.length > 0 && threads.append(key, version, records, activityOf(log, rest));
    });
    await refusing.catch(() => {});
  }
}
