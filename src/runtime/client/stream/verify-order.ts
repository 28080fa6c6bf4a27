import type { Message } from '@ag-ui/core';
import { callsOf } from './message-list.js';
import { reject } from './protocol-error.js';
import type { CommonFields, StreamEvent } from './stream-event.js';

/** The events that start, continue or end a part of a run, as the kind of part and the phase. */
const PART_EVENT =
  /^(TEXT_MESSAGE|TOOL_CALL|REASONING_MESSAGE|REASONING|STEP|SUBAGENT)_(?:(START)|(END|FINISHED|ERROR)|CONTENT|ARGS)/;

/** A sub-agent's id, or null for the root agent. */
type Owner = string | null;

const keyOf = (kind: string, id: string | undefined) => `${kind} "${id}"`;

/** Passes on events that come in an order the protocol allows, and throws at the first that does not. */
export function verifyOrder(emit: (event: StreamEvent) => void): (event: StreamEvent) => void {
  let lastRunEvent: string | undefined;
  const open = new Set<string>();
  const owners = new Map<string, Owner>();

  /** An untagged event may continue anyone's part. */
  function checkOwner(type: string, key: string, tag: Owner | undefined): void {
    if (tag !== undefined && owners.has(key) && owners.get(key) !== tag) {
      reject(`${type} has another subagentRunId than ${key}`);
    }
  }

  function own(key: string, tag: Owner | undefined, replace?: boolean): void {
    if (replace || !owners.has(key)) owners.set(key, tag ?? null);
  }

  function ownMessages(messages: readonly Message[], replace?: boolean): void {
    for (const message of messages) {
      const { id, role, subagentRunId } = message;
      const kind = role === 'reasoning' || role === 'activity' ? role.toUpperCase() : 'TEXT_MESSAGE';
      own(keyOf(kind, id), subagentRunId, replace);
      for (const call of callsOf(message)) own(keyOf('TOOL_CALL', call.id), subagentRunId, replace);
    }
  }

  function checkRun({ type }: StreamEvent): void {
    if (lastRunEvent === 'RUN_STARTED') {
      if (type === lastRunEvent) reject('RUN_STARTED came during a run');
    } else if (type !== 'RUN_STARTED' && (type !== 'RUN_ERROR' || type === lastRunEvent)) {
      reject(`${type} came ${lastRunEvent ? `after ${lastRunEvent}` : 'before RUN_STARTED'}`);
    }
    if (type.startsWith('RUN')) lastRunEvent = type;
  }

  function checkPart(event: CommonFields): void {
    const [, kind, starts, ends] = PART_EVENT.exec(event.type) ?? [];
    if (!kind) return;
    const { type, stepName, parentMessageId } = event;
    let tag: Owner | undefined = event.subagentRunId;
    const id = event.messageId ?? event.toolCallId ?? stepName ?? tag;
    // Agents may use the same step name at once.
    const key = keyOf(kind, id) + (kind === 'STEP' && tag !== undefined ? keyOf(' of', tag) : '');
    if (open.has(key) === Boolean(starts)) reject(`${type} came while ${key} was ${starts ? 'already' : 'not'} open`);
    if (kind === 'TOOL_CALL' && parentMessageId !== undefined) {
      const parent = keyOf('TEXT_MESSAGE', parentMessageId);
      checkOwner(type, parent, tag);
      tag ??= owners.get(parent);
    }
    const ownerKey = kind === 'REASONING_MESSAGE' ? keyOf('REASONING', id) : key;
    checkOwner(type, ownerKey, tag);
    if (ends) open.delete(key);
    if (starts) {
      open.add(key);
      own(ownerKey, tag);
    }
  }

  return (event) => {
    checkRun(event);
    const { type, subagentRunId: tag, messageId } = event as CommonFields;
    switch (event.type) {
      case 'RUN_STARTED':
        open.clear();
        owners.clear();
        ownMessages(event.input?.messages ?? []);
        break;
      case 'RUN_FINISHED':
        for (const key of open) reject(`${type} came while ${key} was open`);
        break;
      case 'MESSAGES_SNAPSHOT':
        ownMessages(event.messages, true);
        break;
      case 'TOOL_CALL_RESULT':
        own(keyOf('TEXT_MESSAGE', messageId), tag, true);
        break;
      case 'ACTIVITY_SNAPSHOT':
        own(keyOf('ACTIVITY', messageId), tag, event.replace !== false);
        break;
      case 'ACTIVITY_DELTA':
        checkOwner(type, keyOf('ACTIVITY', messageId), tag);
        break;
      case 'REASONING_ENCRYPTED_VALUE': {
        const key = keyOf(event.subtype === 'message' ? 'TEXT_MESSAGE' : 'TOOL_CALL', event.entityId);
        checkOwner(
          type,
          event.subtype === 'message' && !owners.has(key) ? keyOf('REASONING', event.entityId) : key,
          tag,
        );
        break;
      }
      case 'SUBAGENT_STARTED': {
        const parent = event.parentSubagentRunId;
        if (owners.has(keyOf('SUBAGENT', tag))) reject(`${type} reuses the id "${tag}"`);
        if (parent !== undefined && !owners.has(keyOf('SUBAGENT', parent))) {
          reject(`${type} names the unknown parent "${parent}"`);
        }
      }
    }
    checkPart(event as CommonFields);
    emit(event);
  };
}
