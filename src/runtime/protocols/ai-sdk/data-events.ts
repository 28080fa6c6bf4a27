import { FAILURE_MESSAGES, type Notice, type RunEvent } from '../../engine/events/events.js';
import { FoldedValue } from '../../engine/log/patch.js';
import { compact } from '../../shared/json.js';
import { NOTICE_EVENT, readNotice } from '../../shared/notices.js';
import type { DataPart } from './data-parts.js';
import { pageIdOf } from './ids.js';

interface SubAgent {
  readonly name: string;
  readonly toolCallId: string | undefined;
  /** It works for a tool call, whose result is all that the message shows of what it says and does. */
  readonly isInTool: boolean;
}

export function noticePart(id: string, { code, message, messageId }: Notice): DataPart {
  return { name: 'notice', id, read: () => compact({ code, message, messageId: messageId && pageIdOf(messageId) }) };
}

/** Turns the events of one turn that the AI SDK has no part for into data parts. */
export class DataEvents {
  readonly agents = new Map<string | undefined, SubAgent>();
  readonly #stepNames = new Map<string, string>();
  /** The activities by id, and the state under none. */
  readonly #values = new Map<string | undefined, FoldedValue>();
  readonly #counts = new Map<string, number>();

  partOf(event: RunEvent): DataPart | undefined {
    switch (event.type) {
      case 'notice':
        return noticePart(this.#nextId(event.code), event);
      case 'custom': {
        const notice = event.name === NOTICE_EVENT && readNotice(event.value);
        if (notice) return noticePart(this.#nextId(notice.code), notice);
        return { name: event.name, id: this.#nextId(event.name), read: () => event.value };
      }
      case 'state':
      case 'activity': {
        const id = event.type === 'activity' ? event.id : undefined;
        const value = this.#values.get(id) ?? new FoldedValue();
        this.#values.set(id, value);
        value.apply(event.change);
        if (event.type === 'state') return { name: 'state', transient: true, read: () => value.read() };
        return { name: 'activity', id, read: () => ({ name: event.name, content: value.read() }) };
      }
      case 'step-start':
      case 'step-end': {
        const { id } = event;
        if (event.type === 'step-start') this.#stepNames.set(id, event.name);
        const status = event.type === 'step-start' ? 'running' : 'finished';
        return { name: 'step', id, transient: true, read: () => ({ name: this.#stepNames.get(id), status }) };
      }
      case 'agent-start': {
        const { id, name, callId: toolCallId, scope } = event;
        this.agents.set(id, { name, toolCallId, isInTool: Boolean(toolCallId || this.agents.get(scope)?.isInTool) });
        return { name: 'agent', id, read: () => compact({ name, toolCallId, status: 'running' }) };
      }
      case 'agent-end': {
        const { name, toolCallId } = this.agents.get(event.id) ?? {};
        const error = event.failure && FAILURE_MESSAGES[event.failure];
        const status = error ? 'failed' : 'finished';
        return { name: 'agent', id: event.id, read: () => compact({ name, toolCallId, status, error }) };
      }
      default:
        return undefined;
    }
  }

  /** Each kind has its own count, so a notice that only a live stream has does not shift the ids of other events. */
  #nextId(kind: string): string {
    const count = this.#counts.get(kind) ?? 0;
    this.#counts.set(kind, count + 1);
    return `${kind}_${count}`;
  }
}
