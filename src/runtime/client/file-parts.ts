// From the files that a person or a tool gives to the parts that are sent.
import type { ContentPart, UserMessage } from '@ag-ui/core';
import { toBase64 } from '../shared/base64.js';
import { type FileLimits, fileSubject, kindOfType, tooLargeText } from '../shared/files.js';
import { isObject, isString } from '../shared/json.js';
import { isFilePart } from '../shared/sources-and-files.js';
import { AgUiError } from './errors.js';

export async function userContent(
  content: string | readonly ContentPart[],
  attachments: readonly (Blob | ContentPart)[],
  limits: FileLimits,
): Promise<UserMessage['content']> {
  if (attachments.length === 0) return isString(content) ? content : [...content];
  const written: readonly ContentPart[] = !isString(content)
    ? content
    : content
      ? [{ type: 'text', text: content }]
      : [];
  return partsOf([...written, ...attachments], limits);
}

/** AG-UI parts, with a file among them. */
export function isContent(result: unknown): result is ContentPart[] {
  const isText = (part: unknown) => isObject(part) && part.type === 'text' && isString(part.text);
  const isFile = (part: unknown) => isFilePart(part) && /^(data|url|file)$/.test(Object(part).source.type);
  return Array.isArray(result) && result.some(isFile) && result.every((part) => isText(part) || isFile(part));
}

export const hasBlob = (result: unknown): boolean => [result].flat().some((item) => item instanceof Blob);

/** A tool's result, with a Blob, or the Blobs of a list, as AG-UI parts. */
export async function withFileParts(result: unknown, limits: FileLimits): Promise<unknown> {
  if (!hasBlob(result)) return result;
  const items = [result].flat() as (Blob | ContentPart | string)[];
  const asPart = (item: unknown): ContentPart => ({ type: 'text', text: isString(item) ? item : JSON.stringify(item) });
  return partsOf(
    items.map((item) => (item instanceof Blob ? item : asPart(item))),
    limits,
  );
}

const isBlob = (item: Blob | ContentPart): item is Blob => 'arrayBuffer' in item;

/** Turns files into parts. If one is past a limit, none is read. */
async function partsOf(items: readonly (Blob | ContentPart)[], limits: FileLimits): Promise<ContentPart[]> {
  let room = limits.fileBytesPerRequest;
  for (const { name, size } of items.filter(isBlob) as File[]) {
    room -= size;
    if (size <= limits.fileBytes && room >= 0) continue;
    const alone = `${fileSubject(name)} makes this message too large. Send it in another.`;
    const message = size > limits.fileBytes ? tooLargeText(name, size, limits.fileBytes) : alone;
    throw new AgUiError('ERR_ATTACHMENT_TOO_LARGE', message);
  }
  return Promise.all(items.map((item) => (isBlob(item) ? filePart(item as File) : item)));
}

async function filePart(file: File): Promise<ContentPart> {
  const { name } = file;
  const buffer = await file.arrayBuffer().catch((thrown) => {
    throw new AgUiError('ERR_ATTACHMENT_UNREADABLE', `${fileSubject(name)} could not be read: ${thrown}`);
  });
  const mimeType = file.type || 'application/octet-stream';
  const source = { type: 'data', value: toBase64(new Uint8Array(buffer)), mimeType } as const;
  return { type: kindOfType(mimeType), source, ...(name !== undefined && { metadata: { filename: name } }) };
}
