import type { LanguageModelV3Message, LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import type { AssistantPart, ConversationMessage } from './conversation.js';
import type { Attachment } from './events.js';
import type { LanguageModel } from './language-model.js';

export type Prompt = LanguageModelV3Message[];
type PromptPart<Role> = Extract<LanguageModelV3Message, { role: Role; content: unknown[] }>['content'][number];
type UserTurn = Extract<ConversationMessage, { role: 'user' }>;
type ToolTurn = Extract<ConversationMessage, { role: 'tool' }>;

export interface Reader {
  readonly version: LanguageModel['specificationVersion'];
  readonly supportedUrls: Record<string, RegExp[]>;
  accepts(mediaType: string): boolean;
}

const SKIPPED = '[An attachment was left out because this model cannot read it.]';
const converted = new WeakMap<ConversationMessage, LanguageModelV3Message>();

/** V3 and V4 prompts differ only in how a file part holds its data. */
export function buildPrompt(
  instructions: string | undefined,
  messages: readonly ConversationMessage[],
  reader: Reader,
): Prompt {
  const prompt: Prompt = instructions ? [{ role: 'system', content: instructions }] : [];
  for (const message of messages) {
    const next = convert(message, reader);
    const last = prompt.at(-1);
    if (next.role === 'tool' && last?.role === 'tool') {
      prompt[prompt.length - 1] = { role: 'tool', content: [...last.content, ...next.content] };
    } else prompt.push(next);
  }
  return prompt;
}

export function mediaTypesIn(prompt: Prompt): string[] {
  return prompt.flatMap(({ role, content }) =>
    role === 'user' ? content.flatMap((part) => (part.type === 'file' ? part.mediaType : [])) : [],
  );
}

function convert(message: ConversationMessage, reader: Reader): LanguageModelV3Message {
  // Attachments depend on the model that reads them, so their messages are not kept.
  if (message.role === 'user' && typeof message.content !== 'string') return userTurn(message, reader);
  let result = converted.get(message);
  if (!result) {
    if (message.role === 'user') result = userTurn(message, reader);
    else if (message.role === 'tool') result = toolTurn(message);
    else result = { role: 'assistant', content: message.parts.map(assistantPart) };
    converted.set(message, result);
  }
  return result;
}

function userTurn({ content }: UserTurn, reader: Reader): LanguageModelV3Message {
  if (typeof content === 'string') return { role: 'user', content: [{ type: 'text', text: content }] };
  const parts = content.flatMap((part): PromptPart<'user'> | [] =>
    part.type === 'text' ? { type: 'text', text: part.text } : (filePart(part, reader) ?? []),
  );
  return { role: 'user', content: parts.length > 0 ? parts : [{ type: 'text', text: SKIPPED }] };
}

function filePart({ type, source, metadata }: Attachment, reader: Reader): PromptPart<'user'> | undefined {
  const inline = source.type === 'url' ? /^data:([^;,]+);base64,/.exec(source.value) : null;
  const mediaType = inline?.[1] ?? source.mimeType ?? (type === 'document' ? 'application/pdf' : `${type}/*`);
  if (source.type === 'file' || !reader.accepts(mediaType)) return undefined;
  const name = (metadata as { filename?: unknown } | undefined)?.filename;
  const file = { type: 'file', mediaType, filename: typeof name === 'string' ? name : undefined } as const;
  const withData = (v3: string | URL, v4: object) => ({ ...file, data: (reader.version === 'v3' ? v3 : v4) as string });

  if (source.type === 'data' || inline) {
    const data = source.value.slice(inline?.[0].length);
    return withData(data, { type: 'data', data });
  }
  // The host never fetches a URL that a page has named: only a model that reads URLs itself gets one.
  if (!URL.canParse(source.value) || !readsUrl(reader, mediaType, source.value)) return undefined;
  const url = new URL(source.value);
  return withData(url, { type: 'url', url });
}

function readsUrl({ supportedUrls }: Reader, mediaType: string, url: string): boolean {
  return Object.entries(supportedUrls).some(
    ([types, patterns]) =>
      mediaType.startsWith(types.replace(/\*.*/, '')) && patterns.some((pattern) => pattern.test(url.toLowerCase())),
  );
}

function assistantPart(part: AssistantPart): PromptPart<'assistant'> {
  const options = part.providerMetadata && { providerOptions: part.providerMetadata as Record<string, never> };
  if (part.type !== 'call') return { type: part.type, text: part.text, ...options };
  const toolCallId = part.providerCallId ?? part.id;
  return { type: 'tool-call', toolCallId, toolName: part.name, input: part.args, ...options };
}

function toolTurn({ callId, providerCallId, name, outcome, editedArgs }: ToolTurn): LanguageModelV3Message {
  const edit = editedArgs !== undefined && {
    note: 'The approver changed the arguments before the call ran.',
    editedArgs,
  };
  const output = outcome.ok
    ? { type: 'json', value: edit ? { ...edit, result: outcome.value ?? null } : (outcome.value ?? null) }
    : { type: 'error-json', value: { ...edit, error: outcome.error } };
  const result = {
    toolCallId: providerCallId ?? callId,
    toolName: name,
    output: output as LanguageModelV3ToolResultOutput,
  };
  return { role: 'tool', content: [{ type: 'tool-result', ...result }] };
}
