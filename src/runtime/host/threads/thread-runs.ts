import type { Agent } from '../../engine/definitions.js';
import { RunDriver } from '../../engine/drive.js';
import type { RunSettlement } from '../../engine/events/events.js';
import { type FailureCode, RunFailure } from '../../engine/failures.js';
import type { Command } from '../../engine/log/command.js';
import type { LogRecord } from '../../engine/log/records.js';
import type { ThreadLog } from '../../engine/log/thread-log.js';
import type { RunContext } from '../../engine/run-context.js';
import { type Accepted, acceptedBy, applyDuringRun, applyTurnPlan, planTurn } from '../../engine/turn-plan.js';
import { onAbort } from '../../shared/waiting.js';
import { NO_LOCALS } from '../host-options.js';
import { restingSettlement } from './activity.js';
import { type CatchUpRange, rangeOfRun, rangeOfTurnPlan } from './catch-up.js';
import type { Follower } from './follower.js';
import { LiveFollowers } from './live-followers.js';
import type { Delivery, Mailbox } from './mailbox.js';
import { type Stop, unlessStopped, watchForStop } from './stopping.js';
import type { ThreadSetup } from './thread-setup.js';
import type { WriteLease } from './write-lease.js';

export interface LiveRun {
  readonly driver: RunDriver;
  readonly stop: Stop;
  /** Resolves once the thread rests again. */
  readonly ended: Promise<void>;
}

type Phase =
  /** `ending` is that of the run just over, with the length of the log then. */
  | { readonly name: 'resting'; readonly ending?: { readonly settlement: RunSettlement; readonly at: number } }
  /** A run's start is on its way to the store. */
  | { readonly name: 'starting' }
  | { readonly name: 'running'; readonly run: LiveRun };

/** The runs of a thread whose lock this host holds, one after another, and the followers who hear them. */
export class ThreadRuns {
  readonly context: RunContext;
  readonly #setup: ThreadSetup;
  readonly #lease: WriteLease;
  readonly #mailbox: Mailbox;
  readonly #log: ThreadLog;
  readonly #followers: LiveFollowers;
  #phase: Phase = { name: 'resting' };
  #locals = NO_LOCALS;

  constructor(setup: ThreadSetup, lease: WriteLease, mailbox: Mailbox) {
    const files = setup.threads.files.of(setup.key);
    const context = {
      ...setup.settings,
      newId: setup.settings.idSequence(),
      writer: lease.writer,
      thread: setup.thread,
      files,
      locals: () => this.#locals,
    };
    this.context = context.devtools?.watch(setup.key, context) ?? context;
    this.#setup = setup;
    this.#lease = lease;
    this.#mailbox = mailbox;
    this.#log = lease.stored.log;
    this.#followers = new LiveFollowers(lease);
    lease.writer.listen((record) => {
      if (record.type === 'pause') this.emitStatus();
      // The run may now take commands that it could not take before.
      if (record.type === 'pause' || record.type === 'turn') mailbox.wake();
    });
  }

  get live(): LiveRun | undefined {
    return this.#phase.name === 'running' ? this.#phase.run : undefined;
  }

  /** Takes on a follower of the thread, or of the run `runId`. False if the store has all that it is to hear. */
  addFollower(follower: Follower, runId?: string): boolean {
    const { thread } = this.#log;
    const isOfLiveRun = this.live && (runId === undefined || thread.runs.get(runId) === thread.lastRun);
    if (!follower.followsThread && (!isOfLiveRun || thread.isWaitingInRun)) return false;
    this.#followers.add(follower);
    if (this.#phase.name === 'starting') return true;
    this.#followers.open(follower, runId === undefined ? undefined : rangeOfRun(thread, runId));
    return true;
  }

  /** Stores the start of a run, which finishes `commands`, and sets it going. */
  async start(command: Command, commands: readonly Command[], delivery?: Delivery): Promise<void> {
    const { context } = this;
    const { writer, timers } = context;
    const { stored } = this.#lease;
    this.#setup.usage.addRun(this.#setup.key.principal, this.#log);
    this.emitEnding();
    this.takeLocalsOf(command);
    const turnPlan = planTurn(this.#log.thread, command, context.now());
    const stop = watchForStop({ mailbox: this.#mailbox, stored, hangUp: delivery?.submission.signal });
    const { signal } = stop;
    const agentFor = (accepted: Accepted) =>
      unlessStopped(this.#setup.agentFor(accepted, this.#locals), signal, timers);

    let agent: Agent | undefined;
    try {
      agent = await agentFor(acceptedBy(this.#log.thread, turnPlan));
      delivery?.submission.checkTools?.(agent.frontendTools);
    } catch (error) {
      if (delivery && (agent || !signal.aborted)) {
        stop.dispose();
        throw error;
      }
      // With nobody to refuse it to, the command is kept, and its run ends at once.
      if (!signal.aborted) context.onError(error);
    }

    // Followers may have come while the factory was at work.
    this.emitEnding();
    const range = rangeOfTurnPlan(this.#log, command.id, turnPlan, delivery?.knownResults);
    this.#phase = { name: 'starting' };
    writer.allOrNothing(() => applyTurnPlan(context, command.id, turnPlan, agent));
    await writer.store(...commands.map(({ id }): LogRecord => ({ type: 'command-end', id })));

    this.#attach(delivery?.follower, range);
    this.#followers.openWaiting();
    delivery?.resolve({ isFollowed: true });
    const driver = new RunDriver(context, { action: turnPlan.action, agent, agentFor, signal });
    const ended = driver.ended.then((settlement) => {
      stop.dispose();
      this.#phase = { name: 'resting', ending: { settlement, at: this.#log.thread.records.length } };
      this.#mailbox.wake();
    });
    this.#phase = { name: 'running', run: { driver, stop, ended } };
  }

  /** A caller that was told of a pause answers it, while the work that the run did not wait for still goes on. */
  async resume({ driver, stop, ended }: LiveRun, command: Command, delivery: Delivery): Promise<void> {
    const { context } = this;
    if (!driver.takesInput) throw new RunFailure('ERR_CONCURRENT_RUN');
    this.takeLocalsOf(command);
    const turnPlan = planTurn(this.#log.thread, command, context.now());
    const range = rangeOfTurnPlan(this.#log, command.id, turnPlan, delivery.knownResults);
    context.writer.allOrNothing(() => applyDuringRun(context, command.id, turnPlan));
    const storing = context.writer.store();
    this.#attach(delivery.follower, range);
    driver.wake();
    void ended.then(onAbort(delivery.submission.signal, stop.abort));
    await storing;
    delivery.resolve({ isFollowed: true });
  }

  /** The command starts or resumes the run. */
  takeLocalsOf(command: Command): void {
    this.#locals = this.#mailbox.localsOf(command);
  }

  emitStatus(): void {
    this.#followers.emitStatus();
  }

  /** Lets followers hear how the last run ended, if it has, before something slow keeps the lock. */
  emitEnding(): void {
    if (this.#phase.name === 'resting') this.#followers.endRun(this.#settlement());
  }

  /** Returns the function that lets every follower go. After a `failure`, the store may lack what they have heard. */
  prepareClose(failure?: FailureCode): () => void {
    return this.#followers.prepareClose(failure ? { kind: 'failed', failure } : this.#settlement(), !failure);
  }

  #attach(follower: Follower | undefined, range: () => CatchUpRange): void {
    if (!follower) return;
    this.#followers.add(follower);
    this.#followers.open(follower, follower.followsThread ? undefined : range());
  }

  #settlement(): RunSettlement {
    const { thread } = this.#log;
    const ending = this.#phase.name === 'resting' ? this.#phase.ending : undefined;
    return ending?.at === thread.records.length ? ending.settlement : restingSettlement(thread);
  }
}
