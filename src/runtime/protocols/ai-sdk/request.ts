import { assertId, invalidInput } from '../../host/host-error.js';
import { isObject, isString } from '../../shared/json.js';
import { isReservedId } from './ids.js';
import type { UiMessage, UiPart } from './wire.js';

const MAX_MESSAGES = 20_000;
const ROLES: readonly unknown[] = ['user', 'assistant', 'system'];
const TRIGGERS: readonly unknown[] = [undefined, 'submit-message', 'regenerate-message'];

export interface ChatRequest {
  readonly threadId: string;
  readonly messages: readonly UiMessage[];
  /** `messages` is all that the page shows, and not only its last message. */
  readonly isWhole: boolean;
  readonly regenerates: boolean;
  /** It may be an edit or a regeneration. A transport that sends no `trigger` does not say. */
  readonly mayGoBack: boolean;
  /** The message that is edited, regenerated or continued. */
  readonly messageId: string | undefined;
}

/** Reads the untrusted body of a chat transport. It throws a `HostError` that names the field at fault. */
export function readChatRequest(body: unknown): ChatRequest {
  if (!isObject(body) || ('threadId' in body && 'runId' in body)) {
    throw invalidInput('The body', "must come from the AI SDK's useChat, since this handler has uiMessageStream()");
  }
  // A transport that sends only the last message names it `message`, by the AI SDK's own guide.
  const { id, message, messages = message && [message], trigger, messageId } = body;
  assertId('id', id);
  if (!Array.isArray(messages) || messages.length > MAX_MESSAGES) {
    throw invalidInput('messages', `must be a list of at most ${MAX_MESSAGES} UI messages`);
  }
  if (!TRIGGERS.includes(trigger)) throw invalidInput('trigger', 'must be submit-message or regenerate-message');
  return {
    threadId: id as string,
    messages: messages.map(readMessage),
    isWhole: 'messages' in body,
    regenerates: trigger === 'regenerate-message',
    mayGoBack: trigger !== 'submit-message' || isString(messageId),
    messageId: isString(messageId) ? messageId : undefined,
  };
}

function readMessage(message: unknown, index: number): UiMessage {
  const { id, role, parts } = Object(message);
  const refusal = (field: string, rule: string) => invalidInput(`messages.${index}.${field}`, rule);
  if (!isString(id)) throw refusal('id', 'must be a string');
  if (role === 'user') assertId(`messages.${index}.id`, id);
  if (role === 'user' && isReservedId(id)) throw refusal('id', 'must not end in "#edit_" and a word');
  if (!ROLES.includes(role)) throw refusal('role', `must be one of ${ROLES.join(', ')}`);
  if (!Array.isArray(parts)) throw refusal('parts', 'must be a list, as in AI SDK 6 and 7');
  for (const [at, part] of parts.entries()) {
    const field = textFieldsOf(part).find((name) => !isString(part?.[name]));
    if (field) throw refusal(`parts.${at}.${field}`, 'must be a string');
  }
  return { id, role, parts };
}

function textFieldsOf(part: unknown): string[] {
  if (!isObject(part) || !isString(part.type)) return ['type'];
  if (part.type === 'text' || part.type === 'reasoning') return ['text'];
  if (part.type === 'file') return ['url', 'mediaType'];
  return isToolPart(part as UiPart) ? ['toolCallId', 'state'] : [];
}

export const isToolPart = ({ type }: UiPart): boolean => type.startsWith('tool-') || type === 'dynamic-tool';
