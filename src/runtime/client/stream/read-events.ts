import { createParser } from 'eventsource-parser';
import { checkEvent } from './event-table.js';
import { expandChunks } from './expand-chunks.js';
import { translateThinking } from './legacy.js';
import { reject } from './protocol-error.js';
import type { StreamEvent } from './stream-event.js';
import { verifyOrder } from './verify-order.js';

/** In characters. One frame may hold a whole thread with its attachments. */
const MAX_FRAME_LENGTH = 2 ** 28;

/**
 * Reads an SSE body to its end, and hands over each event once it is checked. Rejects with a `ProtocolError` if the
 * stream is malformed. Whether the stream ended too early is for the caller to judge.
 */
export async function readEvents(
  body: ReadableStream<Uint8Array>,
  onEvent: (event: StreamEvent) => void,
): Promise<void> {
  const translate = translateThinking();
  const accept = expandChunks(verifyOrder(onEvent));
  let ended = false;

  const parser = createParser({
    maxBufferSize: MAX_FRAME_LENGTH,
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') reject('an event is over 256 MB');
    },
    onEvent({ data }) {
      let value: unknown;
      try {
        value = JSON.parse(data);
      } catch {
        // A frame that the end of the body cut short is a lost connection, not a broken server.
        if (ended || data === '' || data === '[DONE]') return;
        reject(`an event is not JSON: ${data.slice(0, 80)}`);
      }
      const event = checkEvent(translate(value));
      if (event) accept(event);
    },
  });

  const decoder = new TextDecoder();
  const reader = body.getReader();
  try {
    while (!ended) {
      const { done, value } = await reader.read();
      ended = done;
      parser.feed(done ? '\n\n' : decoder.decode(value, { stream: true }));
    }
  } catch (error) {
    // Cancelling a body that has failed rejects with the error that is thrown here anyway.
    reader.cancel(error).catch(() => {});
    throw error;
  }
}
