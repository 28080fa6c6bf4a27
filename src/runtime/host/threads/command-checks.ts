// Our adapters have checked a request by now, but `agentRunner` and an app's own adapter pass on what they are given.
import type { Command } from '../../engine/log/command.js';
import { isListOf, isObject, isString, kindOf } from '../../shared/json.js';
import { invalidInput } from '../host-error.js';
import type { BoundThread } from '../host-options.js';

/** Callers whose id or thread is missing would otherwise share one conversation. */
export function assertThread({ threadId, principal }: BoundThread): void {
  for (const [field, id] of Object.entries({ threadId, principal })) {
    if (!isString(id)) throw invalidInput(field, `must be a string, but it is ${kindOf(id)}`);
  }
}

/** What is stored stays in the thread, and a misspelt status must not count as an approval. */
export function assertCommand({ id, messages = [], answers = [], replies = [], frontendTools = [] }: Command): void {
  if (!isString(id)) throw invalidInput("The run's id", 'must be a string');
  if (!isListOf(messages, isMessage)) {
    throw invalidInput('A message', "must be a string, or a list of { type: 'text', text } parts and attachments");
  }
  if (!isListOf(answers, isAnswer)) {
    throw invalidInput(
      'answers',
      "must be a list of { id, status, payload }, with the status 'resolved' or 'cancelled'",
    );
  }
  if (!isListOf(replies, isReply)) {
    throw invalidInput('replies', 'must be a list of { id, messageId, content }, which are all strings');
  }
  if (!isListOf(frontendTools, isString)) throw invalidInput('frontendTools', 'must be a list of names');
}

function isMessage(message: unknown): boolean {
  return isObject(message) && isString(message.id) && (isString(message.content) || isListOf(message.content, isPart));
}

function isPart(part: unknown): boolean {
  return isObject(part) && part.type === 'text' ? isString(part.text) : isAttachment(part);
}

function isAttachment(part: unknown): boolean {
  return isObject(part) && isObject(part.source) && isString(part.source.value);
}

function isAnswer(answer: unknown): boolean {
  return isObject(answer) && isString(answer.id) && (answer.status === 'resolved' || answer.status === 'cancelled');
}

function isReply(reply: unknown): boolean {
  if (!isObject(reply)) return false;
  return [reply.id, reply.messageId, reply.content].every(isString) && isListOf(reply.attachments ?? [], isAttachment);
}
