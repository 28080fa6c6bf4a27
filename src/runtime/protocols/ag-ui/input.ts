import type { RunAgentInput } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { assertId, invalidInput, versionMismatch } from '../../host/host-error.js';
import { isObject, isString } from '../../shared/json.js';
import type { Parts } from '../../shared/parts.js';
import { type CommandOptions, type Cursor, WIRE_VERSION } from '../../shared/wire.js';

const MAX_MESSAGES = 20_000;
const MAX_RESUME_ENTRIES = 64;
const MAX_LIST_ENTRIES = 1000;
const ROLES = ['user', 'assistant', 'tool', 'system', 'developer', 'activity', 'reasoning'];
const PART_TYPES = ['text', 'image', 'audio', 'video', 'document'];
const SOURCE_TYPES = ['data', 'url', 'file'];

export type AgUiRunInput = RunAgentInput & { readonly agUiLocal?: CommandOptions };

/**
 * Checks that a request's body is an AG-UI `RunAgentInput` within the size limits, and returns it. Otherwise it throws a
 * `HostError` that names the field at fault.
 */
export function readAgUiRunInput(body: unknown): AgUiRunInput {
  return readInput(body, MAX_MESSAGES);
}

export function readInput(body: unknown, maxMessages: number): AgUiRunInput {
  if (!isObject(body)) throw invalidInput('The body', 'must be a RunAgentInput object');
  assertId('threadId', body.threadId);
  assertId('runId', body.runId);
  const limits = {
    messages: maxMessages,
    resume: MAX_RESUME_ENTRIES,
    tools: MAX_LIST_ENTRIES,
    context: MAX_LIST_ENTRIES,
  };
  for (const [field, limit] of Object.entries(limits)) {
    const list = body[field];
    if (Array.isArray(list) && list.length > limit) throw invalidInput(field, `may hold at most ${limit} entries`);
  }
  const version = typeof body.protocolVersion === 'string' ? /^(\d+)\.(\d+)/.exec(body.protocolVersion) : null;
  if (version && version[1] !== '1') throw invalidInput('protocolVersion', 'must be 1.x');

  const { forwardedProps: _neverRead, agUiLocal, ...fields } = body;
  const messages = Array.isArray(body.messages) ? recognised(body.messages, Number(version?.[2]) > 0) : body.messages;
  const parsed = RunAgentInputSchema.safeParse({ ...fields, messages });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const rule = issue?.code === 'invalid_type' ? `must be of type ${issue.expected}` : 'is not valid AG-UI 1.0';
    throw invalidInput(issue?.path.join('.') ?? 'The body', rule);
  }
  return {
    ...(parsed.data as RunAgentInput),
    // The schema reads a null state as none, but our client sends one only when the page has set it.
    ...(agUiLocal !== undefined && { agUiLocal: readCommandOptions(agUiLocal), state: body.state }),
  };
}

const isUnknown = (value: unknown, key: string, known: string[]) =>
  isObject(value) && typeof value[key] === 'string' && !known.includes(value[key]);
const isKnownPart = (part: unknown) =>
  !isUnknown(part, 'type', PART_TYPES) && !(isObject(part) && isUnknown(part.source, 'type', SOURCE_TYPES));

export const UNKNOWN_PART = 'A part of the message was left out, because AG-UI 1.0 has no such type of part or source.';

/** The ids of the messages of a valid body that lose a part when it is read. */
export function idsWithUnknownParts(body: unknown): string[] {
  return (Object(body).messages as unknown[]).flatMap((message) => {
    const { id, content } = Object(message);
    return Array.isArray(content) && !content.every(isKnownPart) ? id : [];
  });
}

/** The spec has a host leave out what a newer client sends and it does not know, and carry on. */
function recognised(messages: unknown[], isNewerClient: boolean): unknown[] {
  return messages
    .filter((message) => !(isNewerClient && isUnknown(message, 'role', ROLES)))
    .map((message) =>
      isObject(message) && Array.isArray(message.content)
        ? { ...message, content: message.content.filter(isKnownPart) }
        : message,
    );
}

function readCommandOptions(options: unknown): CommandOptions {
  if (!isObject(options) || options.version !== WIRE_VERSION) throw versionMismatch();
  const { madeAt, after, follow, continues, regenerate, replaces, dismissedCalls, changedParts } = options;
  if (replaces !== undefined && typeof replaces !== 'string') throw invalidInput('agUiLocal.replaces', 'must be an id');
  return {
    version: WIRE_VERSION,
    madeAt: readCursor('agUiLocal.madeAt', madeAt),
    after: readIds('agUiLocal.after', after),
    follow: isObject(follow) ? { from: readCursor('agUiLocal.follow.from', follow.from) } : undefined,
    continues: continues === true || undefined,
    regenerate: regenerate === true || undefined,
    replaces,
    dismissedCalls: readIds('agUiLocal.dismissedCalls', dismissedCalls),
    changedParts: changedParts as Parts | undefined,
  };
}

function readIds(field: string, ids: unknown): string[] | undefined {
  if (ids === undefined || (Array.isArray(ids) && ids.length <= MAX_LIST_ENTRIES && ids.every(isString))) return ids;
  throw invalidInput(field, `must be a list of at most ${MAX_LIST_ENTRIES} ids`);
}

export function readCursor(field: string, cursor: unknown): Cursor | undefined {
  if (cursor === undefined) return undefined;
  const { creation, count, rewinds, position, runs, commands, isExact } = isObject(cursor) ? cursor : ({} as never);
  const counts = [count, rewinds, position, runs, commands];
  if (isString(creation) && counts.every((each) => Number.isSafeInteger(each) && Number(each) >= 0)) {
    return { creation, count, rewinds, position, runs, commands, isExact: isExact === true } as Cursor;
  }
  throw invalidInput(field, 'must be a cursor that this host has given');
}
