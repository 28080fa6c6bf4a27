import { applyChange } from './patch.js';
import type { RecordOf, TurnRecord } from './records.js';
import { activityKey, type Part, required, type Turn, type Utterance } from './turn.js';

/** Adds the record at position `at` of a thread to what its turn holds. */
export function applyToTurn(turn: Turn, record: TurnRecord, at: number): void {
  switch (record.type) {
    case 'agent-start':
      turn.scopes.set(record.id, { id: record.id, at, parent: turn.scope(record.scope), start: record, said: [] });
      return;
    case 'agent-end': {
      const scope = turn.scope(record.id);
      scope.end = record;
      // An agent used as a tool speaks to its parent only through the call's result.
      if (!scope.start?.callId) for (const { message } of scope.said) scope.parent?.said.push({ at, message });
      return;
    }
    case 'step-start':
      turn.openSteps.set(record.id, turn.scope(record.scope));
      return;
    case 'step-end':
      turn.openSteps.delete(record.id);
      return;
    case 'text': {
      const message = addUtterance(turn, record.id, record.scope);
      message.parts.push({ id: record.id, kind: 'text', text: record.text, open: false });
      message.scope.said.push({ at, message });
      return;
    }
    case 'activity': {
      const key = activityKey(record.scope, record.name);
      const content = applyChange(turn.activities.get(key)?.content, record.change);
      turn.activities.set(key, { id: record.id, content });
      if (record.callId) turn.call(record.callId).changes++;
      return;
    }
    case 'state':
      if (record.callId) turn.call(record.callId).changes++;
      return;
    case 'diagnostic':
      if (record.name === 'agui-local.standing' && !record.scope) {
        turn.limitReached = record.value.standing === 'limit-reached';
      }
      return;
    case 'model-start':
    case 'part-start':
    case 'delta':
    case 'part-end':
    case 'model-end':
    case 'abandon':
      applyToModelStep(turn, record, at);
      return;
    case 'interrupt':
    case 'answer':
    case 'answered':
      applyToAsk(turn, record);
      return;
    case 'call':
    case 'approved':
    case 'started':
    case 'reply':
    case 'result':
      applyToCall(turn, record, at);
      return;
    case 'once':
    case 'custom':
      return;
    default:
      throw new Error(`A record has the unknown type "${record.type}".`);
  }
}

function applyToModelStep(
  turn: Turn,
  record: RecordOf<'model-start' | 'part-start' | 'delta' | 'part-end' | 'model-end' | 'abandon'>,
  at: number,
): void {
  if (record.type === 'delta') required(turn.parts.get(record.id)).text += record.text;
  else if (record.type === 'part-end') required(turn.parts.get(record.id)).open = false;
  else if (record.type === 'part-start') addPart(turn, record);
  else if (record.type === 'model-start') turn.openModelSteps.add(addUtterance(turn, record.id, record.scope));
  else {
    const message = required(turn.utterances.get(record.id));
    turn.openModelSteps.delete(message);
    if (record.type === 'abandon') {
      for (const part of message.parts) turn.calls.delete(part.id);
      return;
    }
    message.end = record;
    message.scope.said.push({ at, message });
    for (const part of message.parts) {
      const details = record.details?.[part.id];
      part.text = details?.input ?? part.text;
      part.providerMetadata = details?.providerMetadata;
      if (part.call) part.call.incomplete = details?.incomplete;
    }
  }
}

function applyToCall(
  turn: Turn,
  record: RecordOf<'call' | 'approved' | 'started' | 'reply' | 'result'>,
  at: number,
): void {
  if (record.type === 'call' && record.direct) {
    const { id, name, scope, direct } = record;
    const message = addUtterance(turn, direct.messageId, scope);
    const route = record.frontend ? 'frontend' : undefined;
    const part = addPart(turn, { type: 'part-start', kind: 'call', id, name, messageId: message.id, route });
    part.text = JSON.stringify(direct.input);
    part.open = false;
    message.scope.said.push({ at, message });
  }
  const call = turn.call(record.id);
  if (record.type === 'call') call.checked = record;
  else if (record.type === 'approved') call.approved = record;
  else if (record.type === 'started') call.running = true;
  else if (record.type === 'reply') call.reply = record;
  else call.result = { at, outcome: record.outcome, messageId: record.messageId };
}

function applyToAsk(turn: Turn, record: RecordOf<'interrupt' | 'answer' | 'answered'>): void {
  if (record.type === 'interrupt') {
    const call = record.callId === undefined ? undefined : turn.call(record.callId);
    if (call && record.kind !== 'question') call.approvalId = record.id;
    else if (call) {
      call.running = false;
      if (!turn.asks.has(record.id)) call.questions.push(record.id);
    }
    turn.asks.set(record.id, { raised: record });
    return;
  }
  const ask = required(turn.asks.get(record.id));
  if (record.type === 'answered') ask.outcome = record.outcome;
  else {
    ask.answer = record;
    if (record.resultMessageId) turn.call(required(ask.raised.callId)).resultMessageId = record.resultMessageId;
  }
}

function addUtterance(turn: Turn, id: string, scope: string | undefined): Utterance {
  const message: Utterance = { id, scope: turn.scope(scope), parts: [] };
  turn.utterances.set(id, message);
  return message;
}

function addPart(turn: Turn, { id, kind, name = '', messageId, providerCallId, route }: RecordOf<'part-start'>): Part {
  const message = required(turn.utterances.get(messageId));
  const part: Part = { id, kind, text: '', open: true };
  if (kind === 'call') {
    part.call = { id, name, scope: message.scope, messageId, providerCallId, route, questions: [], changes: 0 };
    turn.calls.set(id, part.call);
  }
  turn.parts.set(id, part);
  message.parts.push(part);
  return part;
}
