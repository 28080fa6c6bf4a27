import type { LanguageModelV3FilePart, LanguageModelV3TextPart } from '@ai-sdk/provider';
import { toBase64 } from '../../../shared/base64.js';
import { filenameOf, markedEncoding } from '../../../shared/files.js';
import { METADATA_KEY } from '../../../shared/wire.js';
import type { Attachment } from '../../events/events.js';
import { RunFailure } from '../../failures.js';
import type { ThreadFiles } from '../../run-context.js';
import type { ConversationMessage } from '../conversation.js';
import { bytesOf, inlineBase64, isTextFile, mediaTypeOf } from '../files.js';
import type { LanguageModel } from '../language-model.js';
import { contentOf, filesOf, textPiece } from './content.js';
import { wellFormed } from './well-formed.js';

export type FilePart = LanguageModelV3FilePart | LanguageModelV3TextPart;

const STANDS_FOR_FILE = { [METADATA_KEY]: { isFile: true } };

/** Whether a text in a prompt is a file's, and not the person's own words. */
export function standsForFile({ providerOptions }: LanguageModelV3TextPart): boolean {
  return providerOptions?.[METADATA_KEY]?.isFile === true;
}

export function leftOutPart(file: Attachment): LanguageModelV3TextPart {
  const text = `[The attachment ${quotedName(file)}was left out, so you cannot see it.]`;
  return { type: 'text', text, providerOptions: STANDS_FOR_FILE };
}

/** A file in the form that a model reads. Undefined if it cannot be given it. */
export async function filePart(
  file: Attachment,
  model: LanguageModel,
  files: ThreadFiles,
): Promise<FilePart | undefined> {
  const { source } = file;
  const mediaType = mediaTypeOf(file);
  // V3 and V4 prompts differ only in how this part holds its data.
  const withData = (v3: string | URL, v4: object) => {
    const data = model.specificationVersion === 'v3' ? v3 : v4;
    return { type: 'file', mediaType, filename: wellFormed(filenameOf(file)), data } as LanguageModelV3FilePart;
  };

  // A provider's file id would let a page read any file that the API key can, whoever uploaded it.
  if (source.type === 'file') return undefined;
  const inline = inlineBase64(file);
  if (source.type === 'url' && inline === undefined) {
    // The host never fetches a URL that a page has named: only a model that reads URLs itself gets one.
    if (!URL.canParse(source.value) || !(await readsUrl(model, mediaType, source.value))) return undefined;
    const url = new URL(source.value);
    return withData(url, { type: 'url', url });
  }

  if (isTextFile(file)) {
    // Few providers take a text file as a file, and all take text.
    const text = await textOfFile(file, files);
    return text === undefined ? undefined : { type: 'text', text, providerOptions: STANDS_FOR_FILE };
  }
  const bytes = await readableBytes(file, files);
  if (!bytes) return undefined;
  const data = inline ?? toBase64(bytes);
  return withData(data, { type: 'data', data });
}

/** A message with the text of its text files in their places, so that it can be shortened and summarised as any other. */
export async function withFilesAsText(message: ConversationMessage, files: ThreadFiles): Promise<ConversationMessage> {
  if (message.role === 'assistant' || !filesOf(message).some(isTextFile)) return message;
  const reading = contentOf(message).map(async (piece) => {
    const text = piece.type !== 'text' && isTextFile(piece) ? await textOfFile(piece, files) : undefined;
    return text === undefined ? piece : textPiece(text);
  });
  const value = await Promise.all(reading);
  if (message.role === 'user') return { ...message, content: value };
  return { ...message, editedArgs: undefined, forModel: { type: 'content', value } };
}

async function textOfFile(file: Attachment, files: ThreadFiles): Promise<string | undefined> {
  const bytes = await readableBytes(file, files);
  return bytes && `[The attachment ${quotedName(file)}begins.]\n${decodeText(bytes)}\n[The attachment ends.]`;
}

/** Any error but the store's comes from text that is not base64. */
function readableBytes(file: Attachment, files: ThreadFiles): Promise<Uint8Array | undefined> {
  return bytesOf(file, files).catch((error) => (error instanceof RunFailure ? Promise.reject(error) : undefined));
}

function quotedName(file: Attachment): string {
  const name = filenameOf(file);
  return name === undefined ? '' : `${JSON.stringify(wellFormed(name))} `;
}

/** Windows programs save text as UTF-16 with a byte-order mark, or in their own code page. */
export function decodeText(bytes: Uint8Array): string {
  const marked = markedEncoding(bytes);
  let text = new TextDecoder(marked).decode(bytes);
  // A UTF-8 file may have a stray byte, or be cut in a letter. In a code page, hardly any letter reads as UTF-8.
  const count = (pattern: RegExp) => text.length - text.replace(pattern, '').length;
  if (!marked && count(/\uFFFD/g) > count(/[^\p{ASCII}\uFFFD]/gu)) text = new TextDecoder('windows-1252').decode(bytes);
  return text.replace(/\r\n?/g, '\n');
}

async function readsUrl(model: LanguageModel, mediaType: string, url: string): Promise<boolean> {
  return Object.entries((await model.supportedUrls) ?? {}).some(
    ([types, patterns]) =>
      mediaType.startsWith(types.replace(/\*.*/, '')) && patterns.some((pattern) => pattern.test(url.toLowerCase())),
  );
}
