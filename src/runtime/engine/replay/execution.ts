import { deferred, nextTask, within } from '../../shared/waiting.js';
import type { Agent, Listing, ToolSource } from '../definitions.js';
import type { RunSettlement } from '../events/events.js';
import { type FailureCode, failureCodeOf } from '../failures.js';
import { closingRecords } from '../log/closing.js';
import type { LogWriter } from '../log/log-writer.js';
import { FoldedValue } from '../log/patch.js';
import type { TurnRecord } from '../log/records.js';
import type { Thread } from '../log/thread.js';
import { isWithin, pauseOf, required, type Scope, shownPause, type Turn } from '../log/turn.js';
import type { RunContext } from '../run-context.js';
import { parked, TimeSlice } from '../scheduling.js';
import { Journal } from './journal.js';

/** How long a tool that has been told to stop may take to record its real result. */
const GRACE_MS = 1500;

/** How long other work may keep a question from the person. The agent may have given up on that work. */
const PAUSE_DELAY_MS = 3000;

interface ToolBody {
  readonly scope: Scope;
  readonly done: Promise<unknown>;
  giveUp(): void;
}

/** One pass of a turn's agent function, from its top until it returns, pauses or is stopped. */
export class Execution {
  readonly runContext: RunContext;
  /** The root agent. */
  readonly agent: Agent;
  readonly writer: LogWriter;
  readonly thread: Thread;
  readonly turn: Turn;
  readonly journal: Journal;
  readonly invocations = new Set<{ readonly scope: Scope; close(): void }>();
  /** What each tool source has listed. */
  readonly listings = new Map<ToolSource, Promise<Listing>>();
  readonly slice = new TimeSlice();
  /** Set if a pause is to be reported together with a failure. */
  pauseFailure: FailureCode | undefined;
  readonly #ended = deferred<RunSettlement>();
  readonly #toolBodies = new Set<ToolBody>();
  #seenState: { readonly value: FoldedValue; at: number };
  /** `ending`: tools may still record their results. `sealed`: nothing more is written. */
  phase: 'running' | 'ending' | 'sealed' = 'running';
  #woken = deferred();
  #cancelPauseDelay: (() => void) | undefined;
  #busy = 0;
  #activity = 0;
  #hasWaits = false;
  #outputLength = 0;

  constructor(runContext: RunContext, agent: Agent) {
    this.runContext = runContext;
    this.agent = agent;
    this.writer = runContext.writer;
    this.thread = this.writer.log.thread;
    this.turn = required(this.thread.turn);
    this.#seenState = { value: new FoldedValue(this.turn.start.state), at: this.turn.start.at };
    this.journal = new Journal(this.thread, this.turn, runContext.timers, {
      // The function first runs as far as it can, so what it reads and which step wins a race never depend on timing.
      beforeDelivery: (isAlone) => (isAlone && !this.slice.isUsedUp ? undefined : this.slice.yield()),
      onDelivery: () => this.pauseIfWaiting(),
      onFailure: (error) => {
        runContext.onError(error);
        void this.end({ kind: 'failed', failure: failureCodeOf(error) });
      },
    });
  }

  /** Resolves when nothing more will be written. The records that close the turn are the caller's to store. */
  get ended(): Promise<RunSettlement> {
    return this.#ended.promise;
  }

  /** The shared state as far as the agent function has seen the log, which is the same on every replay. */
  get seenState(): unknown {
    const cursor = this.journal.stateCursor;
    if (cursor >= this.thread.stateChangedAt) return this.thread.state;
    for (const seen = this.#seenState; seen.at < cursor; ) {
      const record = this.thread.records[++seen.at];
      if (record?.type === 'state') seen.value.apply(record.change);
    }
    return this.#seenState.value.read();
  }

  /** Runs live work that a pause must wait for. */
  async work<T>(body: () => Promise<T>): Promise<T> {
    this.#busy++;
    try {
      return await body();
    } finally {
      this.#busy--;
      this.pauseIfWaiting();
    }
  }

  /** Marks a tool's body, which gets a grace to record its result when its scope closes. Undefined if it overruns that. */
  protect<T>(scope: Scope, done: Promise<T>): Promise<T | undefined> {
    const overrun = deferred<undefined>();
    const body = { scope, done, giveUp: () => overrun.resolve(undefined) };
    this.#toolBodies.add(body);
    return Promise.race([done, overrun.promise]).finally(() => this.#toolBodies.delete(body));
  }

  /** Stores the record that finishes a step, after any that lead up to it. Resolves when its turn has come. */
  finish(...records: TurnRecord[]): Promise<void> {
    if (this.phase === 'sealed') return parked();
    const stored = this.writer.store(...records);
    return this.journal.finish(this.thread.records.length - 1, stored);
  }

  /** As `finish`, for a step that can be done again. The next commit takes it along, and every effect waits for one. */
  finishUnstored(end: TurnRecord): Promise<void> {
    if (this.phase === 'sealed') return parked();
    this.writer.append(end);
    return this.journal.finish(this.thread.records.length - 1);
  }

  /**
   * As `work`, for a step that may have to wait for a person or for the page: `attempt` then gives undefined. Usually
   * the run ends on that pause. If it is still live when an answer comes, the step is attempted again.
   */
  async workOrWait<T>(attempt: () => Promise<T | undefined>): Promise<T> {
    for (;;) {
      const woken = this.#woken.promise;
      const done = await this.work(attempt);
      if (done) return done;
      this.#hasWaits = true;
      this.pauseIfWaiting();
      await woken;
    }
  }

  /** An answer or a result has been added to the log. */
  wake(): void {
    this.#activity++;
    this.pauseFailure = undefined;
    this.listings.clear();
    this.#woken.resolve();
    this.#woken = deferred();
  }

  /** Ends the run once its output has passed the limit. An agent cannot catch this, or it could go on for ever. */
  countOutput(length: number): void {
    const { maxOutputLength, onError } = this.runContext;
    this.#outputLength += length;
    if (this.#outputLength <= maxOutputLength || this.phase !== 'running') return;
    onError(new RangeError(`The run's output is over \`limits.outputPerRun\` (${maxOutputLength} characters).`));
    void this.end({ kind: 'failed', failure: 'ERR_OUTPUT_TOO_LONG' });
  }

  /** Stops the work inside a scope, and waits briefly for its tools. */
  async stopScope(scope: Scope): Promise<void> {
    this.#abort(scope);
    const bodies = [...this.#toolBodies].filter((body) => isWithin(body.scope, scope));
    const done = bodies.map((body) => body.done);
    if (done.length > 0) await within(GRACE_MS, Promise.allSettled(done), this.runContext.timers);
    for (const body of bodies) body.giveUp();
  }

  closingRecords(scope: Scope): TurnRecord[] {
    return closingRecords(this.turn, scope, this.runContext.newId);
  }

  /** The first ending wins. */
  async end(settlement: RunSettlement): Promise<void> {
    if (this.phase !== 'running') return;
    this.phase = 'ending';
    this.#cancelPauseDelay?.();
    this.journal.close();
    await this.stopScope(this.turn.root);
    this.phase = 'sealed';
    this.#ended.resolve(settlement);
  }

  /** Ends the run as paused if, once every continuation has run, all that is left is waiting. */
  pauseIfWaiting(): void {
    const activity = ++this.#activity;
    if (!this.#hasWaits || this.phase !== 'running') return;
    if (this.#busy > 0) {
      this.#cancelPauseDelay ??= this.runContext.timers.after(PAUSE_DELAY_MS, () => this.#showPause());
      return;
    }
    void nextTask().then(() => {
      if (activity !== this.#activity || this.#busy > 0 || !this.journal.isIdle) return;
      const pause = pauseOf(this.turn);
      if (pause) void this.end({ ...pause, failure: this.pauseFailure });
    });
  }

  /** Shows what the turn waits for without ending the run, so the work that is under way keeps its results. */
  #showPause(): void {
    this.#cancelPauseDelay = undefined;
    const pause = pauseOf(this.turn);
    const kind = pause?.interrupts ? 'interrupts' : 'calls';
    const isShown = this.thread.isWaitingInRun && pause?.[kind]?.length === shownPause(this.turn)[kind].length;
    if (pause && !isShown)
      void this.writer.store({ type: 'pause', settlement: { ...pause, failure: this.pauseFailure } });
  }

  #abort(scope: Scope): void {
    for (const invocation of this.invocations) {
      if (!isWithin(invocation.scope, scope)) continue;
      this.invocations.delete(invocation);
      invocation.close();
    }
  }
}
