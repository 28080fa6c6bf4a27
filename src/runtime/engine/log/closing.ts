import { parseAsStored } from '../json.js';
import { failedCall, type Outcome } from '../tools/outcomes.js';
import { unfinishedAgent } from '../tools/sub-agent-calls.js';
import type { Reply } from './command.js';
import type { RecordOf, ResultForModel, TurnRecord } from './records.js';
import { type Call, isWithin, type Scope, type Turn } from './turn.js';

export type NewId = (kind: string) => string;

/** The result itself is no stand-in: `toModelOutput` may be there to keep a field or a file's bytes from the model. */
export const WITHHELD: ResultForModel = { type: 'text', value: 'The tool ran, but its result cannot be shown to you.' };

/** The records that close whatever is still open inside a scope, so that every call has its one result. */
export function closingRecords(turn: Turn, scope: Scope, newId: NewId): TurnRecord[] {
  const modelSteps = [...turn.openModelSteps].filter((step) => isWithin(step.scope, scope));
  const parts = modelSteps.flatMap((step) => step.parts).filter((part) => part.open);
  const calls = [...turn.calls.values()].filter((call) => !call.result && isWithin(call.scope, scope));
  const steps = [...turn.openSteps].filter(([, owner]) => isWithin(owner, scope));
  const agents = [...turn.scopes.values()].filter((agent) => !agent.end && isWithin(agent.parent, scope));
  return [
    ...parts.map(({ id }): TurnRecord => ({ type: 'part-end', id })),
    // Results come first: regenerating rewinds to the last result, and must not keep a cut-off step as finished.
    ...calls.map((call) => interruptedResult(call, newId)),
    ...modelSteps.map(({ id }): TurnRecord => ({ type: 'model-end', id, finishReason: 'cancelled' })),
    ...steps.reverse().map(([id]): TurnRecord => ({ type: 'step-end', id })),
    ...agents.reverse().map(({ id = '' }): TurnRecord => ({ type: 'agent-end', id, failure: 'ERR_CANCELLED' })),
  ];
}

export function resultRecord(call: Call, outcome: Outcome, newId: NewId): RecordOf<'result'> {
  const pageHasIt = call.reply && outcome.ok === replyOutcome(call.reply).ok;
  return {
    type: 'result',
    id: call.id,
    scope: call.scope.id,
    messageId: call.reply?.messageId ?? call.resultMessageId ?? newId('msg'),
    outcome,
    editedArgs: call.approved?.editedArgs,
    hidden: (call.route === 'frontend' && (!call.awaitingClient || pageHasIt)) || undefined,
  };
}

/** A page's answer to a frontend call, before it is held to the tool's schema. Stock clients send strings bare. */
export function replyOutcome({ content, error, outcomeUnknown, cancelled }: Reply): Outcome {
  if (cancelled) return failedCall('cancelled');
  if (outcomeUnknown) return failedCall('outcome-unknown');
  if (error !== undefined) return failedCall('rejected', error || undefined);
  return { ok: true, value: (parseAsStored(content) ?? { value: content }).value };
}

function interruptedResult(call: Call, newId: NewId): RecordOf<'result'> {
  const outcome = interruptedOutcome(call);
  const forModel = outcome.ok && call.checked?.converts ? WITHHELD : undefined;
  return { ...resultRecord(call, outcome, newId), forModel };
}

function interruptedOutcome(call: Call): Outcome {
  if (call.reply) return replyOutcome(call.reply);
  return unfinishedAgent(call, 'outcome-unknown') ?? failedCall(call.started ? 'outcome-unknown' : 'cancelled');
}
