import type { Thread } from '../../engine/log/thread.js';
import type { ThreadLog } from '../../engine/log/thread-log.js';
import type { TurnPlan } from '../../engine/turn-plan.js';
import type { Cursor } from '../../shared/wire.js';
import type { StoredThread } from './stored-threads.js';

/** The records that a reader lacks. It is told them as events, or as a transcript that replaces what it holds. */
export interface CatchUpRange {
  readonly as: 'events' | 'transcript';
  readonly from: number;
  readonly to?: number | undefined;
  /** Where a transcript ends. What comes from there on is told as events. */
  readonly eventsFrom?: number | undefined;
}

const WHOLE_TRANSCRIPT: CatchUpRange = { as: 'transcript', from: 0 };

/** A live run's latest records may yet be lost, so a cursor in a run stays at that run's start. */
export function cursorOf({ log, version }: StoredThread, isExact: boolean): Cursor | undefined {
  const { unendedRun, records } = log.thread;
  return (
    version && {
      creation: version.creation,
      count: log.count,
      rewinds: log.rewinds.length,
      position: unendedRun?.startedAt ?? records.length,
      runs: log.runIds.size,
      commands: log.finishedCommands.length,
      isExact: isExact && !unendedRun,
    }
  );
}

export function isCursorOf({ log, version }: StoredThread, cursor: Cursor | undefined): cursor is Cursor {
  return cursor !== undefined && cursor.creation === version?.creation && cursor.count <= log.count;
}

/** What came after a cursor. It costs what the reader lacks, and at most two turns more. */
export function rangeAfter(stored: StoredThread, cursor: Cursor | undefined): CatchUpRange {
  if (!isCursorOf(stored, cursor)) return WHOLE_TRANSCRIPT;
  const { thread, rewinds } = stored.log;
  const position = rewinds
    .slice(cursor.rewinds)
    .reduce((lowest, kept) => Math.min(lowest, kept), Math.min(cursor.position, thread.records.length));
  const lacksOneRunAtMost = cursor.rewinds === rewinds.length && position >= (thread.lastRun?.from ?? 0);
  if (cursor.isExact && lacksOneRunAtMost) return { as: 'events', from: position };
  return { as: 'transcript', from: turnStartBefore(thread, position) };
}

/** The transcript from a user message on, or all of it if there is no such message. */
export function transcriptFrom(thread: Thread, messageId: string | undefined): CatchUpRange {
  const at = messageId
    ? thread.records.findLastIndex((record) => record.type === 'message' && record.id === messageId)
    : 0;
  return { as: 'transcript', from: turnStartBefore(thread, Math.max(0, at)) };
}

/** The records of one run. */
export function rangeOfRun({ runs, records }: Thread, runId: string): CatchUpRange {
  const run = runs.get(runId);
  // A rewind may have undone it.
  return { as: 'events', from: run?.from ?? records.length, to: run?.end && run.end.at + 1 };
}

/** What a caller without a cursor will lack once its request is admitted. It is judged on the thread as it is before. */
export function rangeOfTurnPlan(
  log: ThreadLog,
  runId: string,
  { request, action, rewind }: TurnPlan,
  knownResults: readonly string[] = [],
): () => CatchUpRange {
  const { lastRun, unendedRun, records } = log.thread;
  const eventsFrom = (from: number) => (): CatchUpRange => ({ as: 'events', from });
  if (request.regenerate && action !== 'start') return () => eventsFrom(lastKnown(log.thread, knownResults))();
  if (unendedRun && log.runIds.has(runId)) return eventsFrom(unendedRun.from);
  // Its last run ended at a pause, and other work has gone on since.
  const pausedAt = lastRun?.pause?.at ?? -1;
  if (!rewind && lastRun && pausedAt > lastRun.startedAt)
    return () => ({ ...WHOLE_TRANSCRIPT, eventsFrom: pausedAt + 1 });
  // There is no telling how much of a run without an ending it has heard.
  if (rewind || (unendedRun && action === 'replay')) return () => WHOLE_TRANSCRIPT;
  return eventsFrom(unendedRun ? records.length : (lastRun?.end?.at ?? -1) + 1);
}

/** Where the history of a caller that regenerates ends: at the person's message, or at a result of its turn. */
function lastKnown({ queued, records, turn }: Thread, knownResults: readonly string[]): number {
  if (queued.length > 0) return records.length;
  const start = turn?.start.at ?? 0;
  const held = new Set(knownResults);
  return start + records.slice(start).findLastIndex((record) => record.type === 'result' && held.has(record.id)) + 1;
}

/** Where the turn that was under way at a position began. If none was, nothing before that position is still open. */
export function turnStartBefore({ records }: Thread, position: number): number {
  for (let at = position - 1; at >= 0; at--) {
    const record = records[at];
    if (record?.type === 'turn') return at;
    if (record?.type === 'end' && record.settlement.kind !== 'paused') break;
  }
  return position;
}
