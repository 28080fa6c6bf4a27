import type { Message, RunAgentInput } from '@ag-ui/core';
import { expandChunks } from '../client/stream/expand-chunks.js';
import type { WireEvent } from '../client/stream/stream-event.js';
import { parseJson } from '../shared/json.js';
import { sleep } from '../shared/waiting.js';
import { chooseRun, createdIds, latestTurn } from './choose-run.js';
import { type RecordingSource, readRecording } from './read-recording.js';
import type { RecordedEvent, Recording } from './recording.js';
import { eventResponse, type Fetch, readCall } from './streams.js';
import { assertPace, type Pace, wordMs } from './test-controls.js';
import { isRun } from './thread-updates.js';

export interface ReplayOptions {
  /** Default: `human`, which is the recorded timing, or a reading speed for a capture that has none. */
  readonly pace?: Pace | undefined;
}

/**
 * Makes a `fetch` that answers from a recording, whatever the URL, as an AG-UI server that keeps no threads would.
 *
 * @example
 * createAgUiClient({ url: '/agent', fetch: replay(recording) });
 */
export function replay(source: RecordingSource, { pace = 'human' }: ReplayOptions = {}): Fetch {
  assertPace(pace);
  return replayFetch(readRecording(source), () => pace);
}

export function replayFetch({ runs }: Recording, currentPace: () => Pace): Fetch {
  const ids = new Set(runs.flatMap(createdIds));
  return async (input, init) => {
    const { body, signal } = await readCall(input, init);
    signal?.throwIfAborted();
    const sent = parseJson(body);
    if (!isRun(sent)) {
      const refusal = { code: 'ERR_INVALID_RUN_INPUT', error: 'A recording answers only AG-UI runs.' };
      return Response.json(refusal, { status: 422 });
    }
    const choice = chooseRun(runs, sent);
    if ('problem' in choice) return Response.json({ code: 'ERR_NOT_RECORDED', error: choice.problem }, { status: 422 });
    const events = choice.run.events.map(({ ms, event }) => ({
      ms,
      event: addressed(withoutExpiry(choice.suffix ? renamed(event, ids, choice.suffix) : event), sent),
    }));
    return eventResponse((closed) => paced(events, currentPace(), closed), signal);
  };
}

/** Every tool that a recording calls. Any of them may be the page's to answer. */
export function calledTools({ runs }: Recording): string[] {
  const events = runs.flatMap((run) => run.events);
  return [...new Set(events.flatMap(({ event }) => ('toolCallName' in event && event.toolCallName) || []))];
}

async function* paced(entries: readonly RecordedEvent[], pace: Pace, closed: AbortSignal): AsyncGenerator<WireEvent> {
  const isTimed = pace === 'human' && entries.some(({ ms }) => ms);
  // Chunks are served as a start, content and an end, which gives a hold its points.
  const expanded: WireEvent[] = [];
  const expand = expandChunks((event) => expanded.push(event));
  let elapsed = 0;
  for (const { ms = elapsed, event } of entries) {
    const pause = isTimed ? ms - elapsed : typeof (event as { delta?: unknown }).delta === 'string' ? wordMs(pace) : 0;
    elapsed = Math.max(elapsed, ms);
    if (pause > 0) await sleep(pause, closed);
    expand(event);
    yield* expanded.splice(0);
  }
}

/** The time has passed long before most replays, and a client would then refuse to send the recorded answer. */
function withoutExpiry(event: WireEvent): WireEvent {
  if (event.type !== 'RUN_FINISHED' || event.outcome?.type !== 'interrupt') return event;
  const interrupts = event.outcome.interrupts.map(({ expiresAt: _, ...interrupt }) => interrupt);
  return { ...event, outcome: { ...event.outcome, interrupts } };
}

function addressed(event: WireEvent, { threadId, runId, messages }: RunAgentInput): WireEvent {
  if (event.type === 'RUN_STARTED' || event.type === 'RUN_FINISHED') return { ...event, threadId, runId };
  if (event.type !== 'MESSAGES_SNAPSHOT') return event;
  const isUser = ({ role }: Message) => role === 'user';
  if (event.messages.some(isUser) && messages.filter(isUser).length < 2) return event;
  // A snapshot holds the thread that was recorded, or only its last turn. This thread keeps its own earlier messages.
  const earlier = messages.slice(0, messages.length - latestTurn(messages).length);
  return { ...event, messages: [...earlier, ...latestTurn(event.messages)] };
}

/** State, results and the like are the app's own data, where an id that happens to match means something else. */
const APP_DATA = ['snapshot', 'delta', 'content', 'patch', 'value', 'result', 'args'];

function renamed<Value>(value: Value, ids: ReadonlySet<string>, suffix: string, key = ''): Value {
  if (typeof value === 'string') return (/^id$|Ids?$/.test(key) && ids.has(value) ? value + suffix : value) as Value;
  if (typeof value !== 'object' || !value || APP_DATA.includes(key)) return value;
  if (Array.isArray(value)) return value.map((item) => renamed(item, ids, suffix, key)) as Value;
  return Object.fromEntries(Object.entries(value).map(([at, item]) => [at, renamed(item, ids, suffix, at)])) as Value;
}
