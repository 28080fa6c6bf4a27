import type { WireEvent } from '../client/stream/stream-event.js';
import { deferred, onAbort } from '../shared/waiting.js';
import { METADATA_KEY } from '../shared/wire.js';
import { AT_POINT, assertPoint, type Marker, marked, type StreamPoint } from './points.js';
import { Lookahead } from './streams.js';
import { isEnding, type Status, showsLiveRun, updateIn } from './thread-updates.js';

interface Waiter {
  resolve(): void;
  reject(error: Error): void;
}

/**
 * Stops a run at a point. The stream is held exactly there. The agent, which runs ahead of its stream, is paused at its
 * next word or tool, so that nothing happens behind a held page and Stop finds a live run.
 */
export class Hold implements Marker {
  point: StreamPoint | undefined;
  readonly calls = new Map<string, string>();
  /** The calls whose arguments the stream has carried whole. */
  readonly shownCalls = new Set<string>();
  /** The run's stream is in another protocol and is not held, so the agent itself waits at the point. */
  isAgentOnly = false;
  #isAgentPaused = false;
  #isReached = false;
  #released = deferred();
  readonly #waiting = new Set<Waiter>();
  /** Asked when a turn ends. The page may have a message that has yet to reach the host. */
  isLastTurn = async (): Promise<boolean> => true;

  /** Lets the run go on, as far as `next`. */
  moveTo(next: StreamPoint | undefined): void {
    assertPoint(next, 'hold');
    if (!next) this.#reject([...this.#waiting], 'The hold was released before the stream reached');
    // Behind a held ending, the run of a queued message is at its start already.
    this.#isAgentPaused &&= this.point === 'end' && next === 'start';
    this.#isReached = false;
    this.point = next;
    this.#released.resolve();
    this.#released = deferred();
  }

  /** The agent has produced the point, though the stream may not have carried it yet. */
  pauseAgent(): void {
    this.#isAgentPaused = true;
    if (this.isAgentOnly) this.#reach();
  }

  /** As `pauseAgent`, for a point that the agent's next word or tool comes too late for. */
  async pauseAgentHere(signal: AbortSignal | undefined): Promise<void> {
    this.pauseAgent();
    if (this.isAgentOnly) await this.whileAgentPaused(signal);
  }

  /** Ends the hold of a run that has been stopped, or whose client has disconnected. */
  releaseIfPaused(): void {
    if (this.#isAgentPaused) this.moveTo(undefined);
  }

  async whileAgentPaused(signal: AbortSignal | undefined): Promise<void> {
    while (this.#isAgentPaused && !signal?.aborted) await this.#untilMoved(signal);
  }

  async reached(): Promise<void> {
    if (!this.point) throw new Error('Nothing is to be held. Give the test agent a `hold`, or call hold(point) first.');
    if (!this.#isReached) await new Promise<void>((resolve, reject) => this.#waiting.add({ resolve, reject }));
  }

  async *apply(
    events: AsyncIterable<WireEvent>,
    followsThread: boolean,
    closed: AbortSignal,
  ): AsyncGenerator<WireEvent> {
    const source = new Lookahead(events);
    let isLive = !followsThread;
    let status: Status | undefined;
    let hasEnded = false;
    for await (const event of marked(source, this, followsThread)) {
      if (event !== AT_POINT) {
        status = updateIn(event)?.status ?? status;
        isLive ||= showsLiveRun(event);
        if (event.type === 'TOOL_CALL_END') this.shownCalls.add(event.toolCallId);
        hasEnded = isEnding(event);
        if (isLive && endsTurn(event)) void this.onTurnEnd();
        yield event;
        continue;
      }
      this.#reach();
      const moved = this.#untilMoved(closed);
      if (status) yield* queueChanges(source.peek(moved), status);
      await moved;
      // The run of a stock client ends when it hangs up. That of ours goes on, and so does its hold.
      if (closed.aborted) return followsThread ? undefined : this.releaseIfPaused();
    }
    if (isLive && !hasEnded && !closed.aborted) void this.onTurnEnd();
  }

  /** A turn has finished, failed, broken off or been refused. */
  async onTurnEnd(): Promise<void> {
    const waiting = [...this.#waiting];
    if (waiting.length > 0 && (await this.isLastTurn())) this.#reject(waiting, 'The turn ended without reaching');
  }

  #reach(): void {
    this.#isAgentPaused = this.#isReached = true;
    for (const { resolve } of this.#waiting) resolve();
    this.#waiting.clear();
  }

  async #untilMoved(signal: AbortSignal | undefined): Promise<void> {
    const aborted = deferred();
    const undo = onAbort(signal, () => aborted.resolve());
    await Promise.race([this.#released.promise, aborted.promise]);
    undo();
  }

  #reject(waiting: readonly Waiter[], cause: string): void {
    for (const waiter of waiting) {
      if (this.#waiting.delete(waiter)) waiter.reject(new Error(`${cause} ${JSON.stringify(this.point)}.`));
    }
  }
}

/** A held page still learns that a message has been queued or withdrawn, and nothing else of the run. */
async function* queueChanges(ahead: AsyncIterable<WireEvent>, shown: Status): AsyncGenerator<WireEvent> {
  for await (const event of ahead) {
    if (event.type === 'RUN_STARTED' || isEnding(event)) return;
    const queued = updateIn(event)?.status?.queued;
    if (queued) yield { type: 'RAW', source: METADATA_KEY, event: { status: { ...shown, queued, finished: [] } } };
  }
}

/** Not a pause, and not a turn that a queued message follows. */
function endsTurn(event: WireEvent): boolean {
  if (updateIn(event)?.status?.activity === 'running') return false;
  if (event.type !== 'RUN_FINISHED') return event.type === 'RUN_ERROR';
  const { outcome } = event;
  return outcome?.type === 'success' ? !outcome.pendingToolCallIds?.length : outcome?.type !== 'interrupt';
}
