import { filenameOf } from '../../../shared/files.js';
import { isString } from '../../../shared/json.js';
import type { Attachment, UserContent } from '../../events/events.js';
import type { ResultForModel } from '../../log/records.js';
import type { AssistantPart, ConversationMessage, MessageOf } from '../conversation.js';

export type Piece = Exclude<UserContent, string>[number];

const EDIT_NOTE = 'The approver changed the arguments before the call ran.';

export const textPiece = (text: string) => ({ type: 'text', text }) as const;

/** What a model reads as the result of a call. */
export function resultOf({ outcome, editedArgs, forModel }: MessageOf<'tool'>): ResultForModel {
  const edit = editedArgs !== undefined && { note: EDIT_NOTE, editedArgs };
  if (!forModel && !outcome.ok) return { type: 'error-json', value: { ...edit, error: outcome.error } };
  const result = forModel ?? asResult(outcome.ok ? outcome.value : undefined);
  if (!edit) return result;
  if (result.type === 'content') return { type: 'content', value: [textPiece(JSON.stringify(edit)), ...result.value] };
  return { type: result.type.startsWith('error') ? 'error-json' : 'json', value: { ...edit, result: result.value } };
}

/** A string goes as it is. Providers refuse blank text, so that goes as JSON. */
export function asResult(value: unknown): ResultForModel {
  return isString(value) && /\S/.test(value) ? { type: 'text', value } : { type: 'json', value: value ?? null };
}

/** A message as text and files, with its calls written out. */
export function contentOf(message: ConversationMessage): readonly Piece[] {
  if (message.role === 'user') return isString(message.content) ? [textPiece(message.content)] : message.content;
  if (message.role === 'assistant') return message.parts.flatMap((part) => pieceOf(part) ?? []);
  const { type, value } = resultOf(message);
  return type === 'content' ? value : [textPiece(type.endsWith('text') ? String(value) : JSON.stringify(value))];
}

export function pieceOf(part: AssistantPart): Piece | undefined {
  if (part.type === 'text') return textPiece(part.text);
  if (part.type === 'file') return part.file;
  if ('args' in part) return textPiece(`[Called ${part.name} with ${JSON.stringify(part.args)}]`);
  return 'result' in part ? textPiece(`[${part.name} gave ${JSON.stringify(part.result)}]`) : undefined;
}

const isFilePart = (part: AssistantPart) => 'file' in part;
const isFile = (piece: Piece) => piece.type !== 'text';

/** It builds no list, since each step asks this of every message of the thread. */
export function hasFiles(message: ConversationMessage): boolean {
  return message.role === 'assistant' ? message.parts.some(isFilePart) : (piecesOf(message)?.some(isFile) ?? false);
}

export function filesOf(message: ConversationMessage): readonly Attachment[] {
  if (message.role === 'assistant') return message.parts.filter(isFilePart).map(({ file }) => file);
  return piecesOf(message)?.filter(isFile) ?? [];
}

function piecesOf(message: MessageOf<'user' | 'tool'>): readonly Piece[] | undefined {
  if (message.role === 'user') return isString(message.content) ? undefined : message.content;
  return message.forModel?.type === 'content' ? message.forModel.value : undefined;
}

/** A message as text alone, in which its files are only named. */
export function asPlainText(message: ConversationMessage): string {
  return contentOf(message).map(plainText).join('\n');
}

export function plainText(piece: Piece): string {
  return piece.type === 'text' ? piece.text : `[The ${piece.type} ${filenameOf(piece) ?? 'here'} is not included.]`;
}

/** The same message with other words, which keeps its calls and its place among their results. */
export function rewritten(message: ConversationMessage, rewrite: (text: string) => string): ConversationMessage {
  if (message.role === 'user') return { ...message, content: rewrite(asPlainText(message)) };
  if (message.role === 'tool') {
    const forModel = {
      type: message.outcome.ok ? 'text' : 'error-text',
      value: rewrite(asPlainText(message)),
    } as const;
    return { ...message, editedArgs: undefined, forModel };
  }
  const calls = message.parts.flatMap((part): AssistantPart | [] => {
    if (part.type !== 'call') return [];
    const json = JSON.stringify(part.args);
    const excerpt = rewrite(json);
    return { type: 'call', id: part.id, name: part.name, args: excerpt === json ? part.args : { excerpt } };
  });
  const said = asPlainText({ ...message, parts: message.parts.filter(({ type }) => type !== 'call') });
  return { ...message, parts: [...(said ? [textPiece(rewrite(said))] : []), ...calls] };
}
