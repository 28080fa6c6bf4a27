import type { Message } from '@ag-ui/core';
import { REDACTED } from '../../engine/events/redaction.js';
import type { TurnRecord } from '../../engine/log/records.js';
import { importNotAllowed, invalidInput } from '../../host/host-error.js';
import type { ThreadAccess } from '../../host/http/adapter.js';
import { randomId } from '../../host/random-id.js';
import { isObject, isString, type JsonObject } from '../../shared/json.js';
import { type Notice, readNotice } from '../../shared/notices.js';
import type { ExportedSubagent, ThreadInfo } from '../../shared/wire.js';
import { ownOf, turnRecords } from './imported-turn.js';
import { idsWithUnknownParts, readInput, UNKNOWN_PART } from './input.js';
import { InputFilter, isEmpty } from './input-filter.js';
import { handlesIn, noteOn, withParts } from './message-files.js';
import type { Exchange } from './options.js';

/** Makes a new thread of what `export` gave. */
export async function importExport(
  { host, options }: Exchange,
  thread: ThreadAccess,
  body: JsonObject,
): Promise<ThreadInfo> {
  if (!host.allowsImport) throw importNotAllowed();
  // An export has no limit on its messages, so only the size of the request bounds them.
  const input = readInput(
    { threadId: body.threadId, runId: 'import', messages: body.messages },
    Number.POSITIVE_INFINITY,
  );
  assertUniqueIds(input.messages);
  const notices = readList(body, 'notices', readNotice);
  const listed = body.subagents ? readList(body, 'subagents', readSubagent) : subagentsIn(input.messages);
  const subagents = new Map(listed.map((agent) => [agent.id, agent]));
  const note = (message: string, messageId?: string) => notices.push({ code: 'not-imported', message, messageId });
  for (const id of idsWithUnknownParts(body)) note(UNKNOWN_PART, id);

  const messages = input.messages.flatMap((message) => {
    const handles = handlesIn([message]);
    if (handles.length > 0) note('The export was made without its files, so they are missing here.', message.id);
    return withParts([message], new Map(handles.map((part) => [part, noteOn(part, 'was not in the export')])));
  });

  const hidden = new Set<string>();
  let state = withoutPlaceholders(body.state, hidden);
  if (hidden.size > 0)
    note(`The export had redacted these fields, so the state lacks them: ${[...hidden].join(', ')}.`);
  const hasState = state !== undefined && !(isObject(state) && isEmpty(state));
  if (hasState && options.accept?.state)
    state = await new InputFilter(input, options).accept('state', state, thread.bound);

  // It comes first, so that an edit or a regeneration, which has no earlier state to go back to, keeps it.
  const records: TurnRecord[] = hasState && state !== undefined ? [{ type: 'state', change: { snapshot: state } }] : [];
  const turns = turnsOf(messages);
  const turnOf = new Map(turns.flatMap((turn) => turn.map(({ id }) => [id, turn] as const)));
  const noticesIn = new Map(turns.map((turn): [Message[], Notice[]] => [turn, []]));
  for (const notice of notices) noticesIn.get(turnOf.get(notice.messageId ?? '') ?? turns.at(-1) ?? [])?.push(notice);
  for (const [turn, ofTurn] of noticesIn) {
    records.push({ type: 'run', id: randomId('run'), time: Date.now(), frontendTools: [] });
    const isComplete = turn !== turns.at(-1) || ((body.status ?? 'idle') === 'idle' && !body.incomplete);
    for (const record of turnRecords(turn, { subagents, notices: ofTurn, isComplete })) records.push(record);
  }
  return thread.import({ title: isString(body.title) ? body.title : '', records });
}

/** A turn begins with the user messages that it answers. There is at least one turn. */
function turnsOf(messages: readonly Message[]): Message[][] {
  const turns: Message[][] = [[]];
  for (const [index, message] of messages.entries()) {
    if (index > 0 && message.role === 'user' && messages[index - 1]?.role !== 'user') turns.push([]);
    turns.at(-1)?.push(message);
  }
  return turns;
}

function assertUniqueIds(messages: readonly Message[]): void {
  const [messageIds, callIds] = [new Set<string>(), new Set<string>()];
  for (const [index, message] of messages.entries()) {
    const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
    const isNew = (ids: Set<string>, id: string) => id && !ids.has(id) && ids.add(id);
    if (!isNew(messageIds, message.id) || !calls.every(({ id }) => isNew(callIds, id))) {
      throw invalidInput(`messages.${index}`, 'must have an id of its own, and so must each of its calls');
    }
    if (message.role === 'system' || message.role === 'developer') {
      throw invalidInput(`messages.${index}`, "holds instructions, which belong in the agent's own");
    }
  }
}

function readList<Item>(body: JsonObject, field: string, read: (value: unknown) => Item | undefined): Item[] {
  const list = body[field] ?? [];
  const items = Array.isArray(list) ? list.map((value) => read(value)) : [undefined];
  if (items.includes(undefined)) throw invalidInput(field, 'must be as an export has them');
  return items as Item[];
}

function readSubagent(value: unknown): ExportedSubagent | undefined {
  const { id, name, parentId, parentToolCallId } = Object(value);
  return [id, name, parentId ?? '', parentToolCallId ?? ''].every(isString) ? (value as ExportedSubagent) : undefined;
}

/** 0.1.0 listed no sub-agents. One that speaks below a model whose latest step made calls is taken to run as a tool. */
function subagentsIn(messages: readonly Message[]): ExportedSubagent[] {
  const agents = new Map<string, ExportedSubagent>();
  const callers = new Map<string, string>();
  for (const message of messages) {
    if (message.role === 'user') callers.clear();
    if (message.role !== 'assistant') continue;
    const { subagentRunId: id, toolCalls: [call] = [] } = message;
    const path = `${ownOf(call ?? message).address ?? ''}/`.replace('//', '/');
    callers.delete(path);
    const [, parentToolCallId] = [...callers].find(([above]) => path.startsWith(above)) ?? [];
    if (id && !agents.has(id)) agents.set(id, { id, name: path.split('/').at(-2) ?? '', parentToolCallId });
    if (call && ownOf(call).providerCallId) callers.set(path, call.id);
  }
  return [...agents.values()];
}

/** A tool must not be handed the placeholder as if it were the secret. `hidden` gets the names of the fields. */
function withoutPlaceholders(value: unknown, hidden: Set<string>): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutPlaceholders(item, hidden));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => item !== REDACTED || !hidden.add(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutPlaceholders(item, hidden)]));
}
