// A request to a model as the feed keeps it. Each field is picked, so nothing that a provider adds can bring a secret.
import type { LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider';
import { REDACTED, type Redaction } from '../engine/events/redaction.js';
import { isContainer, isString, type JsonObject } from '../shared/json.js';
import type { OfferedTool, Passage, PromptMessage } from './feed-reply.js';
import { redactedText } from './redacted-text.js';
import { shortText } from './shorten.js';

const MAX_PASSAGE_LENGTH = 100_000;
const TEXT_FILE = /^\[The attachment (?:".*" )?begins\.\]\n/;
const TEXT_FILE_EXCERPT = 500;

type Options = LanguageModelV3CallOptions;

// The engine gives the same object for a message in every step, so a long thread formats it only once.
const formatted = /* @__PURE__ */ new WeakMap<LanguageModelV3Message, PromptMessage>();

export function promptMessageOf(message: LanguageModelV3Message): PromptMessage {
  const known = formatted.get(message) ?? format(message);
  formatted.set(message, known);
  return known;
}

function format({ role, content }: LanguageModelV3Message): PromptMessage {
  const parts: readonly object[] = isString(content) ? [{ type: 'text', text: content }] : content;
  return { role, passages: parts.map((part) => passageOf(part as JsonObject)) };
}

const prose = (text: string) => shortText(text, MAX_PASSAGE_LENGTH);
const json = (value: unknown) => prose(JSON.stringify(value, null, 2) ?? '');

function passageOf(part: JsonObject): Passage {
  const { type, text, toolName, input, output } = part;
  if (isString(text)) {
    if (TEXT_FILE.test(text)) return { label: 'text file', text: shortText(text, TEXT_FILE_EXCERPT) };
    return { label: String(type), text: prose(text) };
  }
  if (type === 'tool-call') return { label: `call to ${toolName}`, text: json(input) };
  if (type !== 'tool-result') return { label: String(type), text: fileDescription(part) };

  const { type: form, value } = output as JsonObject;
  const label = `${String(form).startsWith('error') ? 'error' : 'result'} of ${toolName}`;
  if (form !== 'content') return { label, text: isString(value) ? prose(value) : json(value) };
  return { label, text: (value as JsonObject[]).map((piece) => passageOf(piece).text).join('\n') };
}

/** One of a table's texts as a page may read it. It is redacted only now, since the thread may have gained rules. */
export function redactedEntry(entry: string, redaction: Redaction): string {
  if (!redaction.isActive) return entry;
  const { role, passages } = JSON.parse(entry) as Partial<PromptMessage>;
  const redacted = passages?.map(({ label, text }) => ({ label, text: redactedText(text, redaction) }));
  return redacted ? JSON.stringify({ role, passages: redacted }) : entry;
}

/** V3 has a file's base64 in `data`, and V4 one level further down. */
function fileDescription({ filename, mediaType, data, kind }: JsonObject): string {
  const base64 = isContainer(data) ? data.data : data;
  const size = isString(base64) ? `${Math.floor((base64.length * 3) / 4) - paddingOf(base64)} bytes` : undefined;
  return [filename, mediaType, size, kind].filter(Boolean).join(', ');
}

const paddingOf = (base64: string): number => base64.slice(-2).replace(/[^=]/g, '').length;

/** A provider's own tool is only named: its arguments may be made from `locals`. */
export function offeredToolOf(tool: NonNullable<Options['tools']>[number]): OfferedTool {
  if (tool.type !== 'function') return { name: tool.name, description: `The provider's own tool, ${tool.id}.` };
  return { name: tool.name, description: tool.description, schema: tool.inputSchema };
}

export function settingsOf({ prompt, tools, abortSignal, headers, providerOptions, ...settings }: Options): unknown {
  // Without its symbols, one of which leads back to the whole run.
  return { ...Object.fromEntries(Object.entries(settings)), providerOptions: withoutStrings(providerOptions) };
}

/** Some providers take a key among their options. */
function withoutStrings(value: unknown): unknown {
  if (!isContainer(value)) return typeof value === 'number' || typeof value === 'boolean' || !value ? value : REDACTED;
  if (Array.isArray(value)) return value.map(withoutStrings);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutStrings(item)]));
}
