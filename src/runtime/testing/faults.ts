import type { WireEvent } from '../client/stream/stream-event.js';
import { FAILURE_MESSAGES, type FailureCode } from '../engine/failures.js';
import { AT_POINT, assertPoint, marked, type StreamPoint } from './points.js';

/** A fault happens once, as soon as it can after the history, so that a retry succeeds. */
export type Fault =
  /** The request is refused. Default status: 500. */
  | { readonly type: 'http-error'; readonly status?: number }
  /** The run fails: a new turn at once, a resumed one at its end. Default code: `ERR_RUN_FAILED`. */
  | { readonly type: 'run-error'; readonly code?: FailureCode }
  /** A tool throws instead of running. Default: the first that is called. */
  | { readonly type: 'tool-error'; readonly tool?: string }
  /** The stream breaks off and cannot be joined again. Default point: after the first piece of text or arguments. */
  | { readonly type: 'cut-stream'; readonly at?: StreamPoint }
  /** The first answer to an interrupt comes too late. */
  | { readonly type: 'expired-approval' };

type FaultOf<Type> = Extract<Fault, { type: Type }>;

const NEED_AN_AGENT: readonly string[] = ['tool-error', 'expired-approval'];
const TYPES = ['http-error', 'run-error', 'cut-stream', ...NEED_AN_AGENT];

export function readFault(given: Fault | Fault['type'] | undefined, hasAgent: boolean): Fault | undefined {
  if (given === undefined) return undefined;
  const fault = (typeof given === 'string' ? { type: given } : given) as Fault;
  if (!TYPES.includes(fault?.type)) throw new TypeError(`\`fault\` must be one of ${TYPES.join(', ')}.`);
  if (!hasAgent && NEED_AN_AGENT.includes(fault.type)) {
    throw new TypeError(`A recording runs no tools, so it cannot have the fault ${fault.type}. Pass an \`agent\`.`);
  }
  if (fault.type === 'cut-stream') assertPoint(fault.at, 'fault.at');
  if (fault.type === 'http-error' && !((fault.status ?? 500) >= 400 && (fault.status ?? 500) < 600)) {
    throw new TypeError('`fault.status` must be from 400 to 599.');
  }
  if (fault.type === 'run-error' && fault.code !== undefined && !Object.hasOwn(FAILURE_MESSAGES, fault.code)) {
    throw new TypeError(`\`fault.code\` must be one of ${Object.keys(FAILURE_MESSAGES).join(', ')}.`);
  }
  if (fault.type === 'tool-error' && typeof (fault.tool ?? '') !== 'string') {
    throw new TypeError("`fault.tool` must be a tool's name, such as 'refund'.");
  }
  return fault;
}

/** Holds the injected fault until it has happened. */
export class PendingFault {
  fault: Fault | undefined;
  /**
   * The thread that cannot be followed, from a cut until the person next acts on it. Our client would otherwise follow
   * it again at once, and the page would show nothing.
   */
  cutThreadId: unknown;
  readonly #calls = new Map<string, string>();

  take<Type extends Fault['type']>(type: Type, fits?: (fault: FaultOf<Type>) => boolean): FaultOf<Type> | undefined {
    const fault = this.fault as FaultOf<Type> | undefined;
    if (this.fault?.type !== type || (fault && fits?.(fault) === false)) return undefined;
    this.fault = undefined;
    return fault;
  }

  async *cut(events: AsyncIterable<WireEvent>, threadId: unknown, followsThread: boolean): AsyncGenerator<WireEvent> {
    const isDue = this.fault?.type === 'cut-stream';
    const point = this.fault?.type === 'cut-stream' ? this.fault.at : undefined;
    const marker = { point: isDue ? (point ?? 'end') : undefined, calls: this.#calls };
    for await (const event of marked(events, marker, followsThread)) {
      if (event !== AT_POINT) yield event;
      const isThere = event === AT_POINT || (!point && /^(TEXT_MESSAGE_CONTENT|TOOL_CALL_ARGS)$/.test(event.type));
      if (!isThere || !this.take('cut-stream')) continue;
      this.cutThreadId = threadId;
      return;
    }
  }
}
