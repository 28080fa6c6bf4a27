import type { SessionStore } from '../../storage/session-store.js';
import type { Agent, Locals, MaybePromise } from '../engine/definitions.js';
import { assertPrices, type PriceTable } from '../engine/model/usage.js';
import type { ErrorContext, RunContext } from '../engine/run-context.js';
import { compact, isObject } from '../shared/json.js';
import { assertKnownOptions } from '../shared/option-checks.js';
import { realTimers, type Timers } from '../shared/waiting.js';
import { type ApprovalPort, ownerApproval } from './approvals/approval-ports.js';
import type { DevtoolsFeed } from './devtools-feed.js';
import { type Limits, limitsOf } from './limits/limits.js';
import type { Reader } from './limits/reader.js';
import { idSequence, randomId } from './random-id.js';

export type { Limits };

export interface BoundThread {
  readonly threadId: string;
  readonly principal: string;
}

/** A thread, as one request reaches it. */
export interface Caller {
  readonly thread: BoundThread;
  readonly locals: Locals;
  /** Absent without HTTP. */
  readonly reader?: Reader | undefined;
}

export const NO_LOCALS = Object.freeze({}) as Locals;

export interface AgentRequest {
  readonly thread: BoundThread;
  /** The shared state and the accepted context at the start of the turn. They are the same when the turn resumes. */
  readonly accepted: { readonly state: unknown; readonly context: unknown };
  /** From the request that starts or resumes the run, or that reads the thread. */
  readonly locals: Locals;
}

export type AgentFactory = (request: AgentRequest) => MaybePromise<Agent>;

const MAX_REMEMBERED_WARNINGS = 100;

export interface HostOptions {
  /** An agent, or a function that builds one for each run. */
  readonly agent: Agent | AgentFactory;
  /** The store that keeps threads, from `agui-local/storage`. */
  readonly sessions?: SessionStore | undefined;
  /** Keeps apps that share a store apart. */
  readonly namespace?: string | undefined;
  /** Who has the last word on a call that a user has approved. Default: `ownerApproval()`. */
  readonly approvals?: ApprovalPort | undefined;
  /** `ttlMs` is how long an approval or a question may wait for its answer. By default it waits for ever. */
  readonly interrupts?: { readonly ttlMs?: number } | undefined;
  /** Turns on the `agui-local.cost` event. */
  readonly prices?: PriceTable | undefined;
  /** Gets the real error behind each failure. The page is told only a code and a general message. Default: `console.error`. */
  readonly onError?: ((error: unknown, context: ErrorContext) => void) | undefined;
  /** Gets warnings, such as a setting that a model ignores, or state that nothing accepts. Default: `console.warn`, once for each. */
  readonly onWarning?: ((message: string, context: ErrorContext) => void) | undefined;
  /** Limits on files, on a run's output, and on what one caller may use. */
  readonly limits?: Limits | undefined;
  /** For tests. The ids must be unique. */
  readonly newId?: ((kind: string) => string) | undefined;
  /** For tests. */
  readonly now?: (() => number) | undefined;
  /** For tests. */
  readonly timers?: Timers | undefined;
}

export const HOST_OPTIONS: readonly (keyof HostOptions)[] = [
  'agent',
  'sessions',
  'namespace',
  'approvals',
  'interrupts',
  'prices',
  'onError',
  'onWarning',
  'limits',
  'newId',
  'now',
  'timers',
];

/** A host's options with their defaults filled in: all that its runs have in common. */
export type HostSettings = Omit<RunContext, 'writer' | 'thread' | 'files' | 'locals'> & {
  readonly devtools?: DevtoolsFeed | undefined;
  /** Each holder of a thread's lock numbers its own ids, so that they tell nothing of other users' work. */
  readonly idSequence: () => RunContext['newId'];
};

export function settingsOf(options: HostOptions, servesToolErrors = false): HostSettings {
  const { approvals = ownerApproval(), interrupts, prices, newId = randomId, now = Date.now } = options;
  if (typeof approvals?.review !== 'function') {
    throw new TypeError('`approvals` must come from callbackApproval(decide), deferredApproval() or ownerApproval().');
  }
  if (options.sessions && typeof options.sessions.append !== 'function') {
    throw new TypeError('`sessions` must be a store, such as memorySessions().');
  }
  assertPrices(prices ?? {});
  if (interrupts && !isObject(interrupts)) throw new TypeError('`interrupts` must be { ttlMs }.');
  assertKnownOptions('`interrupts`', interrupts ?? {}, ['ttlMs']);
  const ttlMs = interrupts?.ttlMs;
  if (ttlMs !== undefined && (typeof ttlMs !== 'number' || Number.isNaN(ttlMs))) {
    throw new TypeError('`interrupts.ttlMs` must be a number of milliseconds. Leave it out for no expiry.');
  }
  return {
    newId,
    idSequence: () => options.newId ?? idSequence(),
    now,
    timers: options.timers ?? realTimers,
    prices,
    decide: (request) => approvals.review(request),
    onError: reporter('onError', options.onError ?? logError),
    onWarning: reporter('onWarning', options.onWarning ?? warningLogger()),
    maxOutputLength: limitsOf(options.limits).outputPerRun,
    servesToolErrors,
    interruptTtlMs: ttlMs,
  };
}

/** The same settings, with reporters that name the thread. */
export function settingsFor(thread: BoundThread, settings: HostSettings): HostSettings {
  return {
    ...settings,
    onError: (error, context) => settings.onError(error, { ...thread, ...context }),
    onWarning: (message, context) => settings.onWarning(message, { ...thread, ...context }),
  };
}

export function assertCanHost(agent: Agent, keepsThreads: boolean): void {
  if (typeof agent?.run !== 'function' || !agent.frontendTools) {
    throw new TypeError('`agent` must come from defineAgent or a composition, or be a function that returns one.');
  }
  if (agent.frontendTools.length > 0 && !keepsThreads) {
    throw new TypeError(
      `The frontend tool "${agent.frontendTools[0]}" pauses its run, so the handler needs both \`threads\` and \`sessions\`.`,
    );
  }
}

/** A reporter that throws must not take a run down with it. */
function reporter<Report>(option: string, report: (report: Report, context: ErrorContext) => void) {
  return (reported: Report, context: ErrorContext = {}): void => {
    try {
      report(reported, compact(context));
    } catch (reporterError) {
      console.error(`[agui-local] ${option} threw`, reporterError);
    }
  };
}

function logError(error: unknown, context: ErrorContext): void {
  console.error('[agui-local]', error, context);
}

/** A provider repeats its warnings with every call. */
function warningLogger(): (message: string, context: ErrorContext) => void {
  const logged = new Set<string>();
  return (message, context) => {
    if (logged.has(message)) return;
    if (logged.size < MAX_REMEMBERED_WARNINGS) logged.add(message);
    console.warn('[agui-local]', message, context);
  };
}
