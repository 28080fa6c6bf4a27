import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import type { Attachment } from '../../events/events.js';
import type { AssistantPart, MessageOf } from '../conversation.js';
import type { LanguageModel } from '../language-model.js';
import { portableCallId, portableToolName, takesFilesInResults, takesOwnCallBack } from '../provider-quirks.js';
import {
  asPlainText,
  asResult,
  contentOf,
  hasFiles,
  type Piece,
  pieceOf,
  plainText,
  resultOf,
  textPiece,
} from './content.js';
import type { FilePart } from './file-parts.js';
import { clip } from './tokens.js';
import { wellFormed } from './well-formed.js';

type Turn = LanguageModelV3Message;
type TurnPart = Extract<Turn, { role: 'assistant' }>['content'][number];
type CallPart = Extract<AssistantPart, { args: unknown }>;

/** `whole` is as its model wrote it. `portable` suits any model, and `words` also one that refuses past calls. */
export type StepForm = 'whole' | 'portable' | 'words';

/** How the model at hand is to read a conversation. */
export interface PromptStyle {
  readonly model: LanguageModel;
  formOf(message: MessageOf<'assistant'>): StepForm;
  partFor(file: Attachment): FilePart;
}

const EMPTY = textPiece('[An empty message.]');
const NO_RESULT = { type: 'error-text', value: 'The result is not included.' } as const;
/** Much of what a provider's own tool gives is for that provider alone. */
const MAX_FOREIGN_RESULT_TOKENS = 500;

// A message without files reads the same in every step, so a long thread converts it only once.
const userTurns = new WeakMap<MessageOf<'user'>, Turn>();
const steps = new WeakMap<MessageOf<'assistant'>, ConvertedStep>();

interface ConvertedStep {
  readonly form: StepForm;
  readonly version: LanguageModel['specificationVersion'];
  readonly results: readonly MessageOf<'tool'>[];
  readonly turns: Turn[];
}

export function userTurn(message: MessageOf<'user'>, style: PromptStyle): Turn {
  const known = userTurns.get(message);
  if (known) return known;
  const turn: Turn = { role: 'user', content: partsOf(contentOf(message), style) };
  if (!hasFiles(message)) userTurns.set(message, turn);
  return turn;
}

/** An assistant message, and the results of its calls. */
export function stepTurns(
  message: MessageOf<'assistant'>,
  results: readonly MessageOf<'tool'>[],
  style: PromptStyle,
): Turn[] {
  const form = style.formOf(message);
  const version = style.model.specificationVersion;
  const known = steps.get(message);
  if (known?.form === form && known.version === version && areSame(known.results, results)) return known.turns;

  const turns = form === 'words' ? [inWords(message, results)] : withCalls(message, results, form, style);
  if (!hasFiles(message) && !results.some(hasFiles)) steps.set(message, { form, version, results, turns });
  return turns;
}

const areSame = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((item, at) => item === b[at]);

function inWords(message: MessageOf<'assistant'>, results: readonly MessageOf<'tool'>[]): Turn {
  const lines = [asPlainText(message), ...results.map((result) => `[${result.name} gave ${asPlainText(result)}]`)];
  return { role: 'assistant', content: [textPiece(wellFormed(lines.join('\n')) || EMPTY.text)] };
}

function withCalls(
  message: MessageOf<'assistant'>,
  results: readonly MessageOf<'tool'>[],
  form: StepForm,
  style: PromptStyle,
): Turn[] {
  const idOf = (call: CallPart) => (form === 'whole' && call.providerCallId) || portableCallId(call.id);
  const parts = message.parts.flatMap((part): TurnPart | [] => {
    if (part.type === 'text' && !/\S/.test(part.text)) return [];
    const isUnwanted = 'name' in part && part.type !== 'call' && !takesOwnCallBack(style.model, part.name);
    if (form !== 'whole' || isUnwanted)
      return part.type === 'call' ? callPart(part, idOf(part)) : (portablePart(part) ?? []);
    const own = 'args' in part ? callPart(part, idOf(part)) : ownPart(part, style);
    return part.providerMetadata ? ({ ...own, providerOptions: part.providerMetadata } as TurnPart) : own;
  });
  if (parts.length === 0) return [];

  const files: FilePart[] = [];
  const byCall = new Map(results.map((result) => [result.callId, result]));
  const outputs = message.parts.flatMap((part): LanguageModelV3ToolResultPart | [] => {
    if (part.type !== 'call') return [];
    const result = byCall.get(part.id);
    const output = result ? outputOf(result, style, files) : NO_RESULT;
    return { type: 'tool-result', toolCallId: idOf(part), toolName: portableToolName(part.name), output };
  });
  const turns: Turn[] = [{ role: 'assistant', content: parts }];
  if (outputs.length > 0) turns.push({ role: 'tool', content: outputs });
  if (files.length > 0)
    turns.push({ role: 'user', content: [textPiece('[The files that the tools gave:]'), ...files] });
  return turns;
}

function callPart({ type, name, args }: CallPart, toolCallId: string): TurnPart {
  const call = { type: 'tool-call', toolCallId, input: wellFormed(args) } as const;
  return type === 'call'
    ? { ...call, toolName: portableToolName(name) }
    : { ...call, toolName: name, providerExecuted: true };
}

function ownPart(part: Exclude<AssistantPart, CallPart>, style: PromptStyle): TurnPart {
  if ('text' in part) return { type: part.type, text: wellFormed(part.text) };
  if (part.type === 'custom') return { type: part.type, kind: part.kind } as unknown as TurnPart;
  if (part.type === 'provider-result') {
    const output = part.isError ? { type: 'error-json', value: part.result } : asResult(part.result);
    return {
      type: 'tool-result',
      toolCallId: part.providerCallId,
      toolName: part.name,
      output: wellFormed(output),
    } as TurnPart;
  }
  const file = style.partFor(part.file);
  return file.type === 'file' ? ({ ...file, type: part.type } as TurnPart) : file;
}

function portablePart(part: AssistantPart): TurnPart | undefined {
  const piece = pieceOf(part);
  if (!piece) return undefined;
  const text = plainText(piece);
  return textPiece(wellFormed(part.type === 'text' ? text : clip(text, MAX_FOREIGN_RESULT_TOKENS)));
}

/** Adds to `apart` the files that this provider cannot take in a result. */
function outputOf(message: MessageOf<'tool'>, style: PromptStyle, apart: FilePart[]): LanguageModelV3ToolResultOutput {
  const result = resultOf(message);
  if (result.type !== 'content') return wellFormed(result) as LanguageModelV3ToolResultOutput;
  const parts = partsOf(result.value, style);
  const files = parts.filter((part) => part.type === 'file');
  const isApart = files.length === 0 || !takesFilesInResults(style.model);
  const pointer = isApart ? '[A file, which is in the next user message.]' : '[A file, which follows.]';
  // Before Gemini 3, Google's packages send one result for each text, so there must be exactly one.
  const text = parts.map((part) => (part.type === 'text' ? part.text : pointer)).join('\n');
  if (isApart) {
    apart.push(...files);
    return { type: 'text', value: text };
  }
  const value = [textPiece(text), ...(style.model.specificationVersion === 'v3' ? files.map(asV3Content) : files)];
  return { type: 'content', value } as LanguageModelV3ToolResultOutput;
}

function asV3Content({ data, mediaType, filename }: LanguageModelV3FilePart): object {
  const kind = mediaType.startsWith('image') ? 'image' : 'file';
  return data instanceof URL
    ? { type: `${kind}-url`, url: data.href, mediaType }
    : { type: `${kind}-data`, data, mediaType, filename };
}

/** Providers refuse blank text, and would refuse it again in every later turn of the thread. */
function partsOf(pieces: readonly Piece[], style: PromptStyle): FilePart[] {
  const parts = pieces.flatMap((piece) => {
    if (piece.type !== 'text') return style.partFor(piece);
    return /\S/.test(piece.text) ? textPiece(wellFormed(piece.text)) : [];
  });
  return parts.length > 0 ? parts : [EMPTY];
}
