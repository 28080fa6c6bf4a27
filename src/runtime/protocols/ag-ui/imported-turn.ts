import type { AssistantMessage, Message, ToolMessage } from '@ag-ui/core';
import {
  type Attachment,
  type Outcome,
  type Source,
  TOOL_ERROR_MESSAGES,
  type UserContent,
} from '../../engine/events/events.js';
import { replyOutcome } from '../../engine/log/closing.js';
import { IMPORTED_MODEL, type TurnRecord, type WholePart } from '../../engine/log/records.js';
import { deniedCall, failedCall, type ToolErrorKind } from '../../engine/tools/outcomes.js';
import { invalidInput } from '../../host/host-error.js';
import { randomId } from '../../host/random-id.js';
import { isString } from '../../shared/json.js';
import type { Notice } from '../../shared/notices.js';
import { heldBy, isFilePart, readSource } from '../../shared/sources-and-files.js';
import { type ExportedSubagent, METADATA_KEY } from '../../shared/wire.js';
import { replyOf } from './input-filter.js';

interface TurnDetails {
  readonly subagents: ReadonlyMap<string, ExportedSubagent>;
  readonly notices: readonly Notice[];
  /** False if it had failed, been stopped or not yet ended when the thread was exported. */
  readonly isComplete: boolean;
}

const MAX_DEPTH = 64;
const UNFINISHED: Notice = {
  code: 'not-imported',
  message: 'A call had no result when this thread was exported. It has been closed, and nothing was run.',
};

export const ownOf = (holder: { readonly metadata?: Record<string, unknown> | undefined }) =>
  Object(holder.metadata?.[METADATA_KEY]);

/** The records that tell one turn's messages again, to its end. They leave nothing open. */
export function turnRecords(
  messages: readonly Message[],
  { subagents, notices, isComplete }: TurnDetails,
): TurnRecord[] {
  const records: TurnRecord[] = [];
  const add = (...added: TurnRecord[]) => records.push(...added);
  const callIds = new Set<string>();
  /** The calls that have no result yet, each with its scope. */
  const openCalls = new Map<string, string | undefined>();
  const agents = new Map<string, { readonly parentId: string | undefined; end: number }>();
  const stepCounts = new Map<string | undefined, number>();

  function enter(id: string, above: readonly string[] = []): void {
    const agent = subagents.get(id) ?? { id, name: 'agent' };
    if (agents.has(id) || above.includes(id)) return;
    if (agent.parentId && above.length < MAX_DEPTH) enter(agent.parentId, [...above, id]);
    const parentId = agents.has(agent.parentId ?? '') ? agent.parentId : undefined;
    const callId = callIds.has(agent.parentToolCallId ?? '') ? agent.parentToolCallId : undefined;
    agents.set(id, { parentId, end: 0 });
    // An export lacks its input and its result, so it gets a number that no replay asks for.
    add({ type: 'agent-start', id, name: agent.name, callId, scope: parentId, nth: -1 });
  }

  function addStep(message: AssistantMessage, scope: string | undefined): void {
    const { id: messageId, content, toolCalls = [] } = message;
    // Numbered as a run would, so that a regeneration takes the results that are here and repeats no call.
    const nth = stepCounts.get(scope) ?? 0;
    stepCounts.set(scope, nth + 1);
    add({ type: 'model-start', id: messageId, model: IMPORTED_MODEL, scope, nth });
    if (content) add(...part({ id: randomId('part'), kind: 'text', messageId, scope }, content));
    const wholeParts = [
      ...heldBy(message, 'sources')
        .flatMap((source) => readSource(source) ?? [])
        .map((source): WholePart => ({ type: 'source', source: source as Source })),
      ...heldBy(message, 'files')
        .filter(isFilePart)
        .map((file): WholePart => ({ type: 'file', file: file as Attachment })),
    ];
    for (const content of wholeParts) add({ type: 'part', id: randomId('part'), messageId, scope, content });
    for (const call of toolCalls) {
      const {
        id,
        function: { name, arguments: text },
      } = call;
      const { providerCallId } = ownOf(call);
      add(
        ...part(
          { id, kind: 'call', name, messageId, scope, ...(isString(providerCallId) && { providerCallId }) },
          text,
        ),
      );
      callIds.add(id);
      openCalls.set(id, scope);
    }
    add({ type: 'model-end', id: messageId, finishReason: toolCalls.length > 0 ? 'tool-calls' : 'stop' });
  }

  for (const { role, id, content } of messages) {
    if (role === 'user') add({ type: 'message', id, content: content as UserContent });
  }
  add({ type: 'turn' });
  for (const message of resultsAfterAgents(messages, subagents)) {
    const { id } = message;
    const scope = message.role === 'tool' ? openCalls.get(message.toolCallId) : message.subagentRunId || undefined;
    if (message.role === 'user') continue;
    if (scope) enter(scope);
    if (message.role === 'assistant') addStep(message, scope);
    else if (message.role === 'activity') {
      add({ type: 'activity', id, name: message.activityType, scope, change: { snapshot: message.content } });
    } else if (message.role === 'reasoning') {
      // A step with no number is no part of a replay, and one that only reasons is sent to no model.
      const messageId = randomId('msg');
      add({ type: 'model-start', id: messageId, scope } as TurnRecord);
      add(...part({ id, kind: 'reasoning', messageId, scope }, message.content));
      add({ type: 'model-end', id: messageId, finishReason: 'stop' });
    } else if (message.role === 'tool') {
      const { toolCallId } = message;
      const { editedArgs } = ownOf(message);
      if (!openCalls.delete(toolCallId))
        throw invalidInput('Each tool message', 'must answer a call of its turn that has no other result');
      // It only tells the model of the edit. The result comes with it, so no rewind leaves an approval to act on.
      if (editedArgs !== undefined) add({ type: 'approved', id: toolCallId, editedArgs });
      add({ type: 'result', id: toolCallId, messageId: id, scope, outcome: outcomeOf(message), editedArgs });
    }
    for (let agent = agents.get(scope ?? ''); agent; agent = agents.get(agent.parentId ?? ''))
      agent.end = records.length;
  }

  // A sub-agent ends straight after its last message, since that is where its parent comes to read them.
  for (const [id, { end }] of [...agents].sort(([, a], [, b]) => b.end - a.end))
    records.splice(end, 0, { type: 'agent-end', id });
  // The original may have run the call since, so it is not said to be cancelled.
  for (const [id, scope] of openCalls)
    add({ type: 'result', id, messageId: randomId('msg'), scope, outcome: failedCall('outcome-unknown') });
  for (const notice of openCalls.size > 0 ? [...notices, UNFINISHED] : notices) add({ type: 'notice', ...notice });
  const last = messages.at(-1);
  const hasAnswer = isComplete && openCalls.size === 0 && last !== undefined && last.role !== 'user';
  add({ type: 'end', settlement: { kind: hasAnswer ? 'finished' : 'cancelled' } });
  return records;
}

/** An export has a result ahead of what its call's sub-agent said, and a regeneration takes back all that follows it. */
function resultsAfterAgents(messages: readonly Message[], subagents: TurnDetails['subagents']): Message[] {
  const lastUnder = new Map<string | undefined, number>();
  for (const [at, message] of messages.entries()) {
    let agent = subagents.get(message.subagentRunId ?? '');
    for (let depth = 0; agent && depth < MAX_DEPTH; depth++, agent = subagents.get(agent.parentId ?? ''))
      lastUnder.set(agent.parentToolCallId, at);
  }
  // The results of one step keep their order.
  let earliest = 0;
  const placed = messages.map((message, at) => {
    earliest = message.role === 'tool' ? Math.max(earliest, (lastUnder.get(message.toolCallId) ?? -1) + 0.5) : 0;
    return { message, at: Math.max(at, earliest) };
  });
  return placed.sort((a, b) => a.at - b.at).map(({ message }) => message);
}

function part(start: Omit<Extract<TurnRecord, { type: 'part-start' }>, 'type'>, text: string): TurnRecord[] {
  const { id } = start;
  return [
    { type: 'part-start', ...start },
    { type: 'delta', id, text },
    { type: 'part-end', id },
  ];
}

function outcomeOf(message: ToolMessage): Outcome {
  const outcome = replyOutcome(replyOf(message));
  const kind: ToolErrorKind = ownOf(message).error;
  if (!outcome.ok || !Object.hasOwn(TOOL_ERROR_MESSAGES, kind)) return outcome;
  const { message: text, reason } = Object(Object(outcome.value).error);
  if (kind === 'approval-denied' && reason) return deniedCall(reason);
  return failedCall(kind, isString(text) ? text : undefined);
}
