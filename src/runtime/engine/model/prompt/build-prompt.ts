import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { ConversationMessage, MessageOf } from '../conversation.js';
import { textPiece } from './content.js';
import { leftOutPart } from './file-parts.js';
import { type PromptStyle, stepTurns, userTurn } from './turns.js';
import { wellFormed } from './well-formed.js';

/** Providers refuse a prompt that ends with the assistant's words, or take them as the start of the answer. */
export const GO_ON = '[Continue.]';

const USER_FILLER: LanguageModelV3Message = { role: 'user', content: [textPiece(GO_ON)] };
const ASSISTANT_FILLER: LanguageModelV3Message = { role: 'assistant', content: [textPiece('[No reply.]')] };

/**
 * A conversation as every mainstream provider takes it: the person speaks first and last, the roles alternate, and each
 * call is followed by its result. A stop, a failure or `run.text` leaves gaps in that order, which fillers close.
 */
export function buildPrompt(
  instructions: string | undefined,
  messages: readonly ConversationMessage[],
  style: PromptStyle,
): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = instructions ? [{ role: 'system', content: wellFormed(instructions) }] : [];
  let last: LanguageModelV3Message['role'] = 'system';
  const awaitsAssistant = () => last === 'user' || last === 'tool';
  function add(turn: LanguageModelV3Message): void {
    if (turn.role === 'user' && awaitsAssistant()) prompt.push(ASSISTANT_FILLER);
    if (turn.role === 'assistant' && !awaitsAssistant()) prompt.push(USER_FILLER);
    prompt.push(turn);
    last = turn.role;
  }

  for (let at = 0; at < messages.length; at++) {
    const message = messages[at] as ConversationMessage;
    if (message.role === 'user') add(userTurn(message, style));
    if (message.role !== 'assistant') continue;
    const resultsFrom = at + 1;
    while (messages[at + 1]?.role === 'tool') at++;
    stepTurns(message, messages.slice(resultsFrom, at + 1) as MessageOf<'tool'>[], style).forEach(add);
  }
  if (!awaitsAssistant()) prompt.push(USER_FILLER);
  return prompt;
}

/** A conversation for code that reads the AI SDK's messages. Its files are only named. */
export function portablePrompt(messages: readonly ConversationMessage[]): LanguageModelV3Message[] {
  const model = { specificationVersion: 'v3', provider: '', modelId: '' } as const;
  return buildPrompt(undefined, messages, { model, formOf: () => 'portable', partFor: leftOutPart });
}
