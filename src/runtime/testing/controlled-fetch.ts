import type { RunAgentInput } from '@ag-ui/core';
import { FAILURE_MESSAGES } from '../engine/failures.js';
import { isObject, type JsonObject, parseJson } from '../shared/json.js';
import { answeredIds, causeOf } from './recording.js';
import { eventResponse, eventsIn, type Fetch, isEventStream, readCall } from './streams.js';
import type { TestControls } from './test-controls.js';
import { asksToFollow, isRun, type RunBody } from './thread-updates.js';

export interface Backend {
  handle(request: Request): Promise<Response>;
  /** False for a recording: it has no agent to fail. */
  readonly runsAgent: boolean;
  /** Hears of each run before it is handled. */
  onRun(input: RunBody): void;
  /** Aborts at disposal. */
  readonly signal: AbortSignal;
}

export const TEST_URL = 'http://localhost/agent';

/** A `fetch` that reaches the backend whatever the URL, through the test's hold and fault. */
export function controlledFetch(
  { handle, runsAgent, onRun, signal: disposed }: Backend,
  controls: TestControls,
): Fetch {
  const { hold, faults } = controls;

  function refusal({ threadId, runId }: RunAgentInput): Response | undefined {
    const { status = 500 } = faults.fault?.type === 'http-error' ? faults.fault : {};
    if (faults.take('http-error')) return new Response('An injected fault.', { status });
    const fault = !runsAgent && faults.take('run-error');
    if (!fault) return undefined;
    const { code = 'ERR_RUN_FAILED' } = fault;
    return eventResponse(async function* () {
      yield { type: 'RUN_STARTED', threadId, runId };
      yield { type: 'RUN_ERROR', code, message: FAILURE_MESSAGES[code] };
    });
  }

  return async (input, init) => {
    const { body, headers, signal } = await readCall(input, init);
    disposed.throwIfAborted();
    signal?.throwIfAborted();
    // The agent is reached at any URL, and only Server-Sent Events can be held or cut.
    for (const name of ['host', 'origin', 'accept']) headers.delete(name);
    headers.set('content-type', 'application/json');
    const request = new Request(TEST_URL, { method: 'POST', headers, body });
    const sent = parseJson(body);
    const followsThread = asksToFollow(sent);
    const { op, threadId } = isObject(sent) ? sent : ({} as JsonObject);
    const endsRun = op === 'stop' || op === 'delete';
    if (threadId === faults.cutThreadId) {
      if (isRun(sent) || endsRun || op === 'withdraw') faults.cutThreadId = undefined;
      else if (followsThread) throw new TypeError('The connection was cut.');
    }
    if (isRun(sent)) {
      onRun(sent);
      const refused = refusal(sent);
      if (refused) {
        void hold.onTurnEnd();
        return refused;
      }
      // A command that is sent beside an open stream waits behind the run in it, unless it is an answer.
      const opensStream = followsThread || !sent.agUiLocal;
      if (opensStream) controls.isResuming = false;
      controls.isResuming ||= answeredIds(causeOf(sent)).length > 0;
    }

    const response = await handle(request);
    if (endsRun) hold.releaseIfPaused();
    if (isRun(sent) && !response.ok) void hold.onTurnEnd();
    if (!isEventStream(response) || !(followsThread || isRun(sent))) return response;
    const controlled = (closed: AbortSignal) =>
      hold.apply(faults.cut(eventsIn(response.body, closed), threadId, followsThread), followsThread, closed);
    return new Response(eventResponse(controlled, signal, disposed).body, response);
  };
}
