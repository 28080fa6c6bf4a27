import { parseAsStored } from '../../engine/json.js';
import { bodyTooLarge, HostError, invalidInput } from '../host-error.js';
import { type BodyPath, FileMeter } from './file-meter.js';

export const DEFAULT_MAX_BODY_BYTES = 8 * 1024 * 1024;
const MAX_DEPTH = 64;

/** Room for files in base64, on top of the ceiling of a body. */
export interface FileAllowance {
  isFile(path: BodyPath): boolean;
  /** For all of them together, once decoded. */
  readonly maxBytes: number;
  /** Called once, before any of the room is used. It may throw. */
  admit(): Promise<void>;
}

/** Reads the JSON body of a request. It throws a `HostError` as soon as the body is over `maxBytes`, or if it is not JSON. */
export async function readJsonBody(
  request: Request,
  maxBytes = DEFAULT_MAX_BODY_BYTES,
  files?: FileAllowance,
): Promise<unknown> {
  const maxFileLength = Math.ceil((files?.maxBytes ?? 0) / 3) * 4;
  const filesTooLarge = () =>
    new HostError('ERR_BODY_TOO_LARGE', `The files are over limits.fileBytesPerRequest (${files?.maxBytes} bytes).`);
  if (Number(request.headers.get('content-length')) > maxBytes + maxFileLength) {
    throw bodyTooLarge(maxBytes, files?.maxBytes);
  }

  // Firefox gives a Service Worker no `request.body`.
  const reader = (request.body ?? (await request.blob()).stream()).getReader();
  const decoder = new TextDecoder();
  let text = '';
  let bytes = 0;
  // A body that fits the ceiling whole, as nearly all do, is not measured.
  let meter: FileMeter | undefined;
  const unmeasured: Uint8Array[] = [];
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      unmeasured.push(chunk.value);
      bytes += chunk.value.byteLength;
      if (bytes > maxBytes && files && !meter) {
        await files.admit();
        meter = new FileMeter(files.isFile);
      }
      if (meter) for (const piece of unmeasured.splice(0)) meter.add(piece);
      const fileLength = meter?.length ?? 0;
      if (bytes - fileLength > maxBytes) throw bodyTooLarge(maxBytes);
      if (fileLength > maxFileLength) throw filesTooLarge();
      text += decoder.decode(chunk.value, { stream: true });
    }
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error;
  }

  const body = parseAsStored(text + decoder.decode());
  if (!body) throw invalidInput('The body', 'must be JSON');
  if (isDeeperThan(MAX_DEPTH, body.value)) throw invalidInput('The body', `may nest at most ${MAX_DEPTH} levels`);
  return body.value;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}
