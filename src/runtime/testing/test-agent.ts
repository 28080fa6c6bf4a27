import type { RunAgentInput } from '@ag-ui/core';
import { memorySessions } from '../../storage/memory-sessions.js';
import type { SessionStore } from '../../storage/session-store.js';
import { type AgUiClient, createAgUiClient, newThreadId } from '../client/create-client.js';
import type { AgUiThread } from '../client/types.js';
import { streamHandler } from '../default-handler.js';
import { devtoolsFeed } from '../devtools/feed.js';
import type { Agent } from '../engine/definitions.js';
import { localThreads } from '../host/auth/binders.js';
import type { ProtocolAdapter } from '../host/http/adapter.js';
import type { StreamHandlerOptions } from '../host/http/handler-options.js';
import type { StreamHandler } from '../host/http/stream-handler.js';
import { assertKnownOptions } from '../shared/option-checks.js';
import { controlledAgent, InjectedError } from './controlled-agent.js';
import { controlledFetch, TEST_URL } from './controlled-fetch.js';
import { type Fault, readFault } from './faults.js';
import { type HistoryStep, playHistory } from './history.js';
import { answerGlobalFetch, besideAgUi, otherProtocolFetch } from './other-protocol.js';
import { assertPoint, type StreamPoint } from './points.js';
import { type RecordingSource, readRecording } from './read-recording.js';
import { causeOf, type Recording } from './recording.js';
import { calledTools, replayFetch } from './replay.js';
import type { Fetch } from './streams.js';
import { assertPace, type Pace, type SentModelCall, TestControls, type ToolExecution } from './test-controls.js';

type HostOptions = Pick<
  StreamHandlerOptions,
  'agent' | 'adapter' | 'approvals' | 'interrupts' | 'locals' | 'prices' | 'limits' | 'onError' | 'onWarning'
>;

export interface TestAgentOptions extends Partial<HostOptions> {
  /** Replayed in place of an `agent`. */
  readonly recording?: RecordingSource | undefined;
  /** Played before the test begins, with no pace, hold or fault. If it ends at a pause, so does the thread. */
  readonly history?: readonly HistoryStep[] | undefined;
  readonly hold?: StreamPoint | undefined;
  /** Default: `instant`. */
  readonly pace?: Pace | undefined;
  readonly fault?: Fault | Fault['type'] | undefined;
  /** Default: 'thread-1'. */
  readonly threadId?: string | undefined;
  /** Disposes of the test agent, even during its history. */
  readonly signal?: AbortSignal | undefined;
}

export interface TestAgent {
  /** Reaches this agent whatever the URL. Give it to any client of its adapter's protocol. */
  readonly fetch: Fetch;
  readonly client: AgUiClient;
  /** The client's thread that has the history. */
  readonly thread: AgUiThread;
  readonly sessions: SessionStore;
  /** The body of each message, answer and result that was sent since the history. */
  readonly requests: readonly RunAgentInput[];
  /** The host tools that have run since the history, sub-agents' included. */
  readonly executions: readonly Readonly<ToolExecution>[];
  /** The requests that models have been sent since the history, sub-agents', summaries and retries included. */
  readonly modelCalls: readonly SentModelCall[];
  /** The host's clock. It starts at 2025-01-01T09:00Z, and moves only by `advance` and by a second with each of the `requests`. */
  readonly clock: { now(): number; advance(ms: number): void };
  /** Holds the stream at a point. If it is held already, it goes on as far as there. */
  hold(point: StreamPoint): void;
  /** Resolves once the thread shows all that comes before the point. Rejects if the last turn ends without reaching it. */
  held(): Promise<void>;
  release(): void;
  /** Ends every run and stream, and empties the store. */
  dispose(): Promise<void>;
}

const OPTIONS: readonly (keyof TestAgentOptions)[] = [
  'agent',
  'recording',
  'history',
  'hold',
  'pace',
  'fault',
  'threadId',
  'signal',
  'adapter',
  'approvals',
  'interrupts',
  'locals',
  'prices',
  'limits',
  'onError',
  'onWarning',
];
const START_TIME = Date.UTC(2025, 0, 1, 9);
const APPROVAL_TTL_MS = 15 * 60_000;
const OWNER = { namespace: '', principal: '' };

/**
 * Starts an agent for a test, with its own handler, memory store and client, all in this page or process. The options
 * can play an earlier conversation, hold the stream at a point, or inject a fault.
 *
 * @example
 * const test = await startTestAgent({ agent: support, history: ['Please refund order o-7'] });
 * render(<AgUiProvider client={test.client} threadId={test.thread.threadId}><Chat /></AgUiProvider>);
 * await userEvent.click(await screen.findByRole('button', { name: 'Approve' }));
 * await waitFor(() => expect(test.executions).toMatchObject([{ name: 'refund' }]));
 * await test.dispose();
 */
export async function startTestAgent(options: TestAgentOptions): Promise<TestAgent> {
  assertKnownOptions('The test agent', options, OPTIONS);
  const { agent, history = [], pace = 'instant', threadId = 'thread-1', signal, ...others } = options;
  const { recording: _recording, hold: _hold, fault: _fault, ...hostOptions } = others;
  if (!agent === (options.recording === undefined)) {
    throw new TypeError('A test agent needs either an `agent` or a `recording`.');
  }
  if (!Array.isArray(history)) throw new TypeError("`history` must be a list of steps, such as ['Hello'].");
  assertPoint(options.hold, 'hold');
  assertPace(pace);
  signal?.throwIfAborted();
  const fault = readFault(options.fault, Boolean(agent));
  const route = agent && options.adapter?.route;
  if (route && (fault?.type === 'cut-stream' || fault?.type === 'expired-approval')) {
    throw new TypeError(`The fault ${fault.type} works only with the AG-UI adapter.`);
  }
  const recording = options.recording === undefined ? undefined : readRecording(options.recording);
  const ttlMs = options.interrupts?.ttlMs ?? (fault?.type === 'expired-approval' ? APPROVAL_TTL_MS : undefined);

  const controls = new TestControls();
  const sessions = memorySessions();
  const requests: RunAgentInput[] = [];
  const disposed = new AbortController();
  const newId = countingIds();
  let time = START_TIME;

  const host: StreamHandler | undefined =
    agent &&
    streamHandler({
      ...hostOptions,
      agent:
        typeof agent === 'function'
          ? async (request) => controlledAgent(await agent(request), controls)
          : controlledAgent(agent, controls),
      adapter: route ? besideAgUi(options.adapter as ProtocolAdapter) : options.adapter,
      threads: localThreads(),
      sessions,
      interrupts: { ...options.interrupts, ttlMs },
      devtools: devtoolsFeed(),
      heartbeatMs: 0,
      newId,
      now: () => time,
      onError: options.onError ?? ((error) => error instanceof InjectedError || console.error('[agui-local]', error)),
    });
  const answer = host ?? replayFetch(recording as Recording, () => controls.pace);
  const fetch = controlledFetch(
    {
      handle: answer,
      onRun(input) {
        // The cursors in it differ from run to run.
        const { agUiLocal: _, ...request } = input;
        requests.push(request);
        const isLate = causeOf(input).resume && controls.faults.take('expired-approval');
        time += 1000 + (isLate ? (ttlMs ?? 0) : 0);
      },
      runsAgent: Boolean(host),
      signal: disposed.signal,
    },
    controls,
  );
  const client = createAgUiClient({
    // Clients with one URL take each other for tabs of one app, even across the frames of a Docs page.
    url: `${TEST_URL}/${newThreadId()}`,
    fetch,
    history: host ? 'host' : 'page',
    newId: () => newId('page'),
  });
  const thread = client.thread(threadId, { lazy: true });

  controls.hold.isLastTurn = () => restsNext(thread);

  async function dispose(): Promise<void> {
    signal?.removeEventListener('abort', dispose);
    client.close();
    disposed.abort(new Error('The test agent has been disposed of.'));
    await host?.stopAll();
    controls.hold.moveTo(undefined);
    for (const summary of await sessions.list(OWNER)) await sessions.delete({ ...OWNER, threadId: summary.threadId });
  }

  signal?.addEventListener('abort', dispose);
  try {
    const frontendTools = recording ? calledTools(recording) : ((agent as Agent).frontendTools ?? []);
    await playHistory(thread, history, { frontendTools, isRecording: Boolean(recording) });
    signal?.throwIfAborted();
  } catch (error) {
    await dispose();
    throw signal?.aborted ? signal.reason : error;
  }
  requests.length = controls.executions.length = controls.modelCalls.length = 0;
  controls.pace = pace;
  controls.faults.fault = fault;
  controls.hold.moveTo(options.hold);
  const ownFetch = route ? otherProtocolFetch(answer, controls, disposed.signal) : fetch;
  if (route) answerGlobalFetch({ route, threadId, fetch: ownFetch }, disposed.signal);

  return {
    fetch: ownFetch,
    client,
    thread,
    sessions,
    requests,
    executions: controls.executions,
    modelCalls: controls.modelCalls,
    clock: {
      now: () => time,
      advance(ms) {
        time += ms;
      },
    },
    hold: (point) => controls.hold.moveTo(point),
    async held() {
      await controls.hold.reached();
      // Streamed text is published in batches. Asking for the thread publishes what it has heard.
      client.thread(threadId);
    },
    release: () => controls.hold.moveTo(undefined),
    dispose,
  };
}

/** Resolves once the thread is not running: to false if it has gone on to a pause. */
function restsNext(thread: AgUiThread): Promise<boolean> {
  if (thread.getSnapshot().status !== 'running') return Promise.resolve(true);
  return new Promise((resolve) => {
    const unsubscribe = thread.subscribe(() => {
      const { status } = thread.getSnapshot();
      if (status === 'running') return;
      unsubscribe();
      resolve(status !== 'waiting');
    });
  });
}

function countingIds(): (kind: string) => string {
  const counts = new Map<string, number>();
  return (kind) => {
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${kind}_${counts.get(kind)}`;
  };
}
