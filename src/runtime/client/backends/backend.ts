import type { Context, Tool } from '@ag-ui/core';
import { toJson } from '../../shared/json.js';
import type { ClaimVerdict } from '../../shared/wire.js';
import type { Endpoint } from '../endpoint.js';
import { AgUiError, isInconclusive } from '../errors.js';
import { sharedStateOf, type ToolActivity } from '../thread/overlay.js';
import type { Command, Input, ThreadState } from '../thread/state.js';

/** Makes the requests that a thread's state calls for, and reports what comes of them as inputs. */
export interface Backend {
  /** Called whenever the state has changed, other than by a stream's events. */
  advance(): void;
  /** Asks for the right to run a call's handler. */
  claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict>;
  /** Lets go of the stream that is open, without a report. */
  disconnect(): void;
  /** Handlers wait for this, since a host must be known before one of them runs unclaimed. */
  isAsking(): boolean;
}

/** What a backend sees of its thread. */
export interface BackendThread {
  readonly threadId: string;
  readonly endpoint: Endpoint;
  readonly state: ThreadState;
  readonly tools: ToolActivity;
  dispatch(...inputs: Input[]): void;
  dispatchAll(inputs: readonly Input[]): void;
  /** What the components that are mounted offer the agent. */
  offered(): { tools: Tool[]; context: Context[] };
}

/** The fields that every RunAgentInput of a thread has. */
export function runInput({ threadId, endpoint, offered }: BackendThread, runId: string): object {
  const forwardedProps = endpoint.options.forwardedProps ?? {};
  return { threadId, runId, protocolVersion: '1.0', ...offered(), forwardedProps };
}

export function stateToSend(state: ThreadState, commands: readonly Command[]): unknown {
  try {
    return toJson(sharedStateOf(state, commands));
  } catch (thrown) {
    throw new AgUiError('ERR_STATE_REFUSED', `The state cannot be sent. ${(thrown as Error).message}`);
  }
}

/** The request itself is at fault, so sending it again as it is would only fail again. */
const REFUSED_STATUSES = [400, 413, 422];
const REFUSED_CODES =
  /^ERR_(STATE_REFUSED|INVALID_RUN_INPUT|THREAD_NOT_FOUND|THREAD_CHANGED|MESSAGE_NOT_QUEUED|LIMIT_REACHED)$/;

/** The report of a request that no server has taken. A refusal falls on one command, so that the others can go again. */
export function failureOf({ state }: BackendThread, requestId: string, error: AgUiError): Input {
  const commands = state.pending.filter((command) => command.requestId === requestId && command.status === 'sent');
  const isRefusal = REFUSED_STATUSES.includes(error.status ?? 0) || REFUSED_CODES.test(error.code);
  const sizeOf = (command: Command) =>
    JSON.stringify(command.kind === 'state' ? stateToSend(state, commands) : command)?.length ?? 0;
  let culprit = error.code.startsWith('ERR_STATE_') && commands.find(({ kind }) => kind === 'state');
  if (error.status === 413) [culprit] = commands.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  culprit ||= commands.findLast(({ kind }) => kind !== 'state');
  return isRefusal && culprit
    ? { type: 'refused', requestId, id: culprit.id, error }
    : { type: 'undelivered', requestId, error, mayHaveArrived: isInconclusive(error) };
}
