// An export has each result as the page got it. A tool's `toModelOutput` may keep part of that from the model, so it is
// applied again before a model reads an imported thread.

import type { Tool } from '../definitions.js';
import { IMPORTED_MODEL } from '../log/records.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { validate } from '../tools/arguments.js';
import { resultForModel } from '../tools/result-for-model.js';
import type { ConversationMessage, MessageOf } from './conversation.js';

// A result keeps its identity, so that later steps neither convert it nor build its part of the prompt again.
const converted = new WeakMap<MessageOf<'tool'>, MessageOf<'tool'>>();

export const isImported = (message: ConversationMessage): message is MessageOf<'assistant'> =>
  message.role === 'assistant' && message.model === IMPORTED_MODEL;

/** `listed` are the tools of this step. The conversation may also hold calls of the agents beside this one. */
export async function withConvertedResults(
  invocation: AgentInvocation,
  messages: readonly ConversationMessage[],
  listed: readonly Tool[],
): Promise<ConversationMessage[]> {
  const tools = [...invocation.execution.agent.convertingTools, ...invocation.agent.convertingTools, ...listed];
  const byName = new Map(tools.filter((tool) => tool.toModelOutput).map((tool) => [tool.name, tool]));
  const parts = messages.filter(isImported).flatMap((message) => message.parts);
  const argsByCall = new Map(parts.flatMap((part) => (part.type === 'call' ? [[part.id, part.args]] : [])));

  for (const message of messages) {
    if (message.role !== 'tool' || message.forModel || !message.outcome.ok || converted.has(message)) continue;
    const { callId: id, name, editedArgs, outcome } = message;
    const [tool, args] = [byName.get(name), argsByCall.get(id)];
    if (!tool || !args) continue;
    const input = await inputOf(tool, editedArgs ?? args);
    const forModel = await resultForModel(invocation, { id, name }, tool, input, outcome.value);
    converted.set(message, { ...message, forModel });
  }
  return messages.map((message) => (message.role === 'tool' && converted.get(message)) || message);
}

/** A schema may refuse today what it took then, as with an order that has since been refunded. */
async function inputOf(tool: Tool, args: unknown): Promise<unknown> {
  const checked = await validate(tool, args).catch(() => undefined);
  return checked?.ok ? checked.value : args;
}
