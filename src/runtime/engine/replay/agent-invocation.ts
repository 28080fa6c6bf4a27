import type { Agent, Tool, ToolSource } from '../definitions.js';
import type { Notice } from '../events/events.js';
import { type FailureCode, RunFailure } from '../failures.js';
import type { StepKey } from '../log/records.js';
import type { Call, Scope } from '../log/turn.js';
import { parked } from '../scheduling.js';
import type { Outcome } from '../tools/outcomes.js';
import type { Execution } from './execution.js';

const NOTABLE_IDLE_MS = 20;
const MAX_HIDDEN_IDLE_MS = 30_000;
// Shared, because an abort without a reason builds a new exception, with its stack, each time.
const CLOSED = new DOMException('The run has ended, or no longer needs this work.', 'AbortError');

/** A `run.setState` that a replay has passed over, and the position of its record. */
export interface ReplayedChange {
  readonly at: number;
  readonly next: unknown;
  readonly stepKey: StepKey;
}

/** A call from a silent answer. The log holds no part for it, so it runs as a call made by code does. */
export interface SilentCall {
  readonly args: unknown;
  readonly finishReason: string;
}

/** A call that a model has asked for. */
export interface AskedCall {
  readonly name: string;
  /** The defined tool that was on offer under its name. */
  readonly tool: Tool | undefined;
  /** All that was on offer, if the tool is to be found in a source. */
  readonly offered?: readonly (Tool | ToolSource)[] | undefined;
  readonly silent?: SilentCall | undefined;
  outcome?: Promise<Outcome>;
}

/** One running agent function: the root agent's, or a sub-agent's. */
export class AgentInvocation {
  readonly execution: Execution;
  readonly scope: Scope;
  readonly agent: Agent;
  readonly modelCalls = new Map<string, AskedCall>();
  readonly #controller = new AbortController();
  /** Aborts as the invocation closes. It is for the app's code: the engine uses `onClose`. */
  readonly signal = this.#controller.signal;
  /** Undefined once it has closed. Node warns of a leak when a signal has more than ten listeners. */
  #closeListeners: Set<() => void> | undefined = new Set();
  readonly whenClosed = new Promise<undefined>((resolve) => this.onClose(() => resolve(undefined)));
  /** Those since the function last got an answer. They lead up to its next question, which may have changed. */
  readonly replayedChanges: ReplayedChange[] = [];
  /** Where a changed question got a different answer. What the function told before that, it may now tell otherwise. */
  answerChangedAt = -1;
  readonly #requests = new Map<string, number>();
  readonly #startedAt = Date.now();
  #activeAt = this.#startedAt;

  constructor(execution: Execution, scope: Scope, agent: Agent) {
    this.execution = execution;
    this.scope = scope;
    this.agent = agent;
    execution.invocations.add(this);
  }

  /** A closed invocation parks every call and writes nothing. */
  get closed(): boolean {
    return !this.#closeListeners;
  }

  /** Calls `listener` when the invocation closes, or now if it has. It returns the function that undoes this. */
  onClose(listener: () => void): () => void {
    if (this.#closeListeners) this.#closeListeners.add(listener);
    else listener();
    return () => this.#closeListeners?.delete(listener);
  }

  close(): void {
    const listeners = this.#closeListeners ?? [];
    this.#closeListeners = undefined;
    this.#controller.abort(CLOSED);
    for (const listener of listeners) listener();
  }

  /** Gives the developer the real error, and says where it came from. */
  report(error: unknown, call?: Pick<Call, 'id' | 'name'>): void {
    this.execution.runContext.onError(error, { agent: this.agent.name, tool: call?.name, callId: call?.id });
  }

  /** As `report`, and gives the run its fixed words. */
  failureOf(error: unknown, code: FailureCode = 'ERR_RUN_FAILED', call?: Call): RunFailure {
    if (error instanceof RunFailure) return error;
    this.report(error, call);
    return new RunFailure(code, { cause: error });
  }

  /** Tells the person, unless the thread has told them the same already. */
  notify(notice: Notice): void {
    const { thread, writer } = this.execution;
    if (!this.closed && !thread.hasNotice(notice)) writer.append({ type: 'notice', ...notice, scope: this.scope.id });
  }

  stepKey(signature: string): StepKey {
    const nth = this.#requests.get(signature) ?? 0;
    this.#requests.set(signature, nth + 1);
    return { scope: this.scope.id, nth, idleMs: this.#idleMs() };
  }

  /** The longest that the function's own code can have waited. Its wait may have begun before other steps finished. */
  #idleMs(): number | undefined {
    const now = Date.now();
    const sinceLastResult = now - this.#activeAt;
    if (sinceLastResult <= NOTABLE_IDLE_MS) return undefined;
    return Math.min(now - this.#startedAt, sinceLastResult + MAX_HIDDEN_IDLE_MS);
  }

  /** Runs `start` once the journal is consumed, unless the invocation has closed by then. */
  whenLive(start: () => void): void {
    this.execution.journal.whenLive(() => this.closed || start());
  }

  live(): Promise<void> {
    return new Promise((resolve) => this.whenLive(resolve));
  }

  /** Waits until a step's result is the agent function's to see. */
  async receive(finished: Promise<void>): Promise<void> {
    await finished;
    this.#activeAt = Date.now();
    if (this.closed) await parked();
  }
}
