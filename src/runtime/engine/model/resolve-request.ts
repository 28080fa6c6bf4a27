import type { Schema } from '../../shared/schemas.js';
import type { Listing, ModelRequest, StepChanges, Tool, ToolSource } from '../definitions.js';
import { EVERY_FRONTEND_TOOL } from '../log/command.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { isTool, listTools } from '../tools/tool-sources.js';
import { type ConversationMessage, scopeMessages } from './conversation.js';
import { isImported, withConvertedResults } from './imported-results.js';
import type { LanguageModel, ModelSettings } from './language-model.js';
import { notice } from './notices.js';
import type { RequestOrigin } from './request-origin.js';

/** A request with its defaults filled in, after the app's own functions have had their say. */
export interface ResolvedRequest extends ModelSettings {
  readonly model: LanguageModel;
  readonly instructions: string | undefined;
  readonly tools: readonly Tool[];
  readonly messages: readonly ConversationMessage[];
  readonly output?: Schema | undefined;
  readonly origin: RequestOrigin;
}

const CHANGES = ['toolChoice', 'activeTools', 'messages'];
const ROLES = ['user', 'assistant', 'tool'];

export function toolsOf({ agent }: AgentInvocation, request: ModelRequest): readonly (Tool | ToolSource)[] {
  return request.tools ?? (request.silent || request.output ? [] : [...agent.tools, ...agent.toolSources]);
}

export function conversationOf({ execution: { thread, turn }, scope }: AgentInvocation): ConversationMessage[] {
  return scopeMessages(thread.history, turn, scope, Number.POSITIVE_INFINITY);
}

export async function resolveRequest(invocation: AgentInvocation, request: ModelRequest): Promise<ResolvedRequest> {
  const { execution, agent } = invocation;
  const sourced = toolsOf(invocation, request);
  const listing = sourced.every(isTool) ? { tools: sourced, isWhole: true } : await listTools(invocation, sourced);
  if (!listing.isWhole) invocation.notify(notice('tools-left-out', execution.turn.start.messages.at(-1)?.id));
  let given = request.messages ? checked(request.messages) : conversationOf(invocation);
  if (given.some(isImported)) given = await withConvertedResults(invocation, given, listing.tools);
  const instructions = typeof request.instructions === 'function' ? await request.instructions() : request.instructions;
  const changes = (request.prepare && (await request.prepare(given))) ?? {};
  assertChanges(changes, listing);

  const { toolChoice, activeTools, messages } = changes;
  const isDeclared = ({ name }: Tool) =>
    [name, EVERY_FRONTEND_TOOL].some((each) => execution.turn.frontendTools.has(each));
  const isOffered = (tool: Tool) =>
    (activeTools?.includes(tool.name) ?? true) &&
    (tool.runsIn !== 'page' || (isDeclared(tool) && agent.tools.includes(tool)));
  return {
    ...request,
    instructions,
    settings: toolChoice ? { ...request.settings, toolChoice } : request.settings,
    tools: listing.tools.filter(isOffered),
    messages: messages ? checked(messages) : given,
    origin: { invocation, messages: given, listing },
  };
}

function assertChanges(changes: StepChanges, { tools, isWhole }: Listing): void {
  const stray = Object.keys(changes).find((key) => !CHANGES.includes(key));
  if (stray) throw new TypeError(`\`prepareStep\` returned \`${stray}\`. It may return ${CHANGES.join(', ')}.`);
  const unknown = changes.activeTools?.find((name) => !tools.some((tool) => tool.name === name));
  if (unknown && isWhole)
    throw new TypeError(`\`activeTools\` names "${unknown}", which is not one of the agent's tools.`);
}

/** Plain JavaScript may leave out an id, and the parts of an assistant message. */
function checked(messages: readonly ConversationMessage[]): ConversationMessage[] {
  return messages.map((message, index) => {
    if (!ROLES.includes(message.role)) {
      throw new TypeError(`A message has the role "${message.role}". Use ${ROLES.join(', ')}, or \`instructions\`.`);
    }
    const named = message.id ? message : { ...message, id: `message-${index}` };
    if (named.role !== 'assistant' || named.parts) return named;
    return { ...named, parts: [{ type: 'text', text: named.content }] };
  });
}
