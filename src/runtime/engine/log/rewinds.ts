import { changedParts, withParts } from '../../shared/parts.js';
import { FoldedValue } from './patch.js';
import type { RecordOf, TurnRecord } from './records.js';
import type { Thread } from './thread.js';
import { required, type Turn } from './turn.js';

/** Takes back the end of the last turn. Every call of an ended turn has a result, so no effect is taken back. */
export function rewindToLastResult({ records, turn: lastTurn }: Thread): RecordOf<'rewind'> {
  const turn = required(lastTurn);
  const lastResult = records.findLastIndex((record, at) => at <= turn.start.at || isKeptResult(turn, record));
  // A failure that no later step builds on is left out, with what it cut short, or the replay would only fail again.
  const omit: number[] = [];
  for (let at = lastResult; at > turn.start.at; at--) {
    const record = required(records[at]);
    if (buildsOnEarlierSteps(turn, record)) break;
    const isFailure = 'failure' in record && record.failure !== undefined;
    if (isCutShort(record) ? omit.at(-1) === at + 1 : isFailure) omit.push(at);
  }
  return { type: 'rewind', to: lastResult + 1, omit };
}

/** The calls of a cut-off or unusable answer never ran. Keeping their results would keep that answer, and end the turn again. */
function isKeptResult(turn: Turn, record: TurnRecord): boolean {
  // A call is gone if its model step broke off and was made again.
  if (record.type !== 'result' || !turn.calls.has(record.id)) return false;
  const { checked, route } = turn.call(record.id);
  if (!checked) return route !== 'unknown';
  return checked.refusal?.ok !== false || checked.refusal.error.kind !== 'cancelled';
}

function buildsOnEarlierSteps(turn: Turn, record: TurnRecord): boolean {
  // The ending of an agent that ran as a tool has become its call's result.
  if (record.type === 'agent-end') return turn.scope(record.id).start?.callId !== undefined;
  return record.type === 'call' || record.type === 'model-start' || record.type === 'agent-start';
}

/** These directly precede the ending of the agent in which they were still open. */
function isCutShort(record: TurnRecord): boolean {
  if (record.type === 'agent-end') return record.failure === 'ERR_CANCELLED';
  return record.type === 'step-end' || (record.type === 'model-end' && record.finishReason === 'cancelled');
}

/** Whether a record inside a turn is the person's change to the state. */
export function isEdit(record: TurnRecord): boolean {
  return record.type === 'state' && record.nth === undefined && record.callId === undefined;
}

/**
 * The state at a position, with the changes that the person has made since: they are no part of the answer that is
 * taken back.
 */
export function stateKeepingEdits(thread: Thread, position: number): unknown {
  const changes = thread.records.slice(position).filter((record) => record.type === 'state');
  let kept = thread.stateAt(position);
  const state = new FoldedValue(kept);
  for (const record of changes) {
    const before = isEdit(record) && state.read();
    state.apply(record.change);
    if (isEdit(record)) kept = withParts(kept, state.read(), changedParts(before, state.read()));
  }
  return kept;
}

/** Takes back a user message and all that followed it. Undefined if there is no such message. */
export function rewindBefore({ records }: Thread, messageId: string): RecordOf<'rewind'> | undefined {
  const from = records.findIndex((record) => record.type === 'message' && record.id === messageId);
  if (from < 0) return undefined;
  // A queued message lies among the records of the turn before its own, and those stay.
  const turnAt = records.findIndex((record, at) => at > from && record.type === 'turn');
  const to = turnAt < 0 ? records.length : turnAt;
  const omit = records.slice(from, to).flatMap((record, i) => (record.type === 'message' ? from + i : []));
  return { type: 'rewind', to, omit };
}
