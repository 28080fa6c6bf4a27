import type { ContentPart, Message } from '@ag-ui/core';
import type { RunEvent } from '../../engine/events/events.js';
import { HostError } from '../../host/host-error.js';
import type { ThreadAccess } from '../../host/http/adapter.js';
import { randomId } from '../../host/random-id.js';
import { toBase64 } from '../../shared/base64.js';
import { MEBIBYTE } from '../../shared/files.js';
import type { ExportedSubagent } from '../../shared/wire.js';
import { handlesIn, noteOn, sizeOf, withHandles } from './message-files.js';
import { noticesOf } from './notices.js';
import type { Exchange } from './options.js';
import { transcriptOf, withDraftShown } from './transcript.js';

/** In base64, more would come close to the longest string that V8 can make, and a page could not read it. */
const MAX_EXPORT_BYTES = 350 * MEBIBYTE;
/** A multiple of three, so that the pieces' base64 can be joined. */
const PIECE_BYTES = 192 * 1024;

/** The JSON of an export, in pieces. It holds one file at a time. */
export async function* exportPieces(
  { host, options }: Exchange,
  thread: ThreadAccess,
  withFiles: boolean,
): AsyncGenerator<string> {
  const { events, state = {}, ...info } = await thread.read();
  const messages = withHandles(transcriptOf(inTurns(events).map(withDraftShown), options));
  const subagents = events.flatMap((event): ExportedSubagent | [] =>
    event.type === 'agent-start'
      ? { id: event.id, name: event.name, parentId: event.scope, parentToolCallId: event.callId }
      : [],
  );
  const exported = { ...info, messages, notices: noticesOf(events), state, ...(subagents.length > 0 && { subagents }) };
  const handles = new Set(withFiles ? handlesIn(messages) : []);
  assertFits(
    messages,
    withFiles ? Math.min(host.limits.fileBytesPerRequest, MAX_EXPORT_BYTES) : Number.POSITIVE_INFINITY,
  );

  // Each file is written in the place of a mark that nothing in the thread can hold.
  const mark = randomId('file');
  const around = (value: unknown, replacer?: (key: string, item: never) => unknown) =>
    JSON.stringify(value, replacer as never).split(`"${mark}"`);
  const parts: Exclude<ContentPart, { type: 'text' }>[] = [];
  const texts = around(
    exported,
    handles.size > 0 ? (_, item) => (handles.has(item) && parts.push(item) ? mark : item) : undefined,
  );
  for (const [index, text] of texts.entries()) {
    yield text;
    const part = parts[index];
    if (!part) return;
    const bytes = await thread.readFile(part.source.value);
    if (!bytes) {
      // This throws if the thread has been deleted meanwhile. Half a backup must not pass for a whole one.
      await thread.read();
      yield JSON.stringify(noteOn(part, 'could not be read'));
      continue;
    }
    const [before, after] = around({
      ...part,
      source: { type: 'data', value: mark, mimeType: part.source.mimeType ?? '' },
    });
    yield `${before}"`;
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield toBase64(bytes.subarray(at, at + PIECE_BYTES));
    yield `"${after}`;
  }
}

/** A message that came during a turn is put where its own turn begins, since that is how an import tells turns apart. */
function inTurns(events: readonly RunEvent[]): RunEvent[] {
  const waiting: RunEvent[] = [];
  const ordered = events.flatMap((event) => {
    if (event.type === 'turn') return [...waiting.splice(0), event];
    if (event.type !== 'message') return event;
    waiting.push(event);
    return [];
  });
  return ordered.concat(waiting);
}

function assertFits(messages: Message[], maxBytes: number): void {
  const total = handlesIn(messages).reduce((sum, part) => sum + sizeOf(part), 0);
  if (total <= maxBytes) return;
  const advice = 'Export it with `files: false`, and read the files one by one.';
  throw new HostError(
    'ERR_EXPORT_TOO_LARGE',
    `The thread's files have ${total} bytes, and an export can hold ${maxBytes}. ${advice}`,
  );
}
