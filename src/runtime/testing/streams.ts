import { splitFrames } from '../client/stream/split-frames.js';
import type { WireEvent } from '../client/stream/stream-event.js';
import { streamResponse } from '../host/http/framing.js';
import { agUiSse } from '../protocols/ag-ui/sse.js';

export type Fetch = (input: RequestInfo | URL, init?: RequestInit) => Promise<Response>;

/** What a `fetch` was called with. It builds no `Request`: Node's takes neither a relative URL nor jsdom's signal. */
export async function readCall(
  input: RequestInfo | URL,
  init: RequestInit = {},
): Promise<{ body: string; headers: Headers; signal: AbortSignal | undefined }> {
  const request = input instanceof Request ? input : undefined;
  const source = init.body === undefined && request ? request.clone() : new Response(init.body);
  const headers = new Headers(init.headers ?? request?.headers);
  return { body: await source.text(), headers, signal: init.signal ?? request?.signal };
}

export function isEventStream(response: Response): response is Response & { body: ReadableStream<Uint8Array> } {
  return response.body !== null && /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
}

/** Takes the chunks of an SSE body, and gives the data of the frames that each completes. No chunk means the end. */
function frameReader(): (chunk?: Uint8Array) => string[] {
  const decoder = new TextDecoder();
  const frames: string[] = [];
  const feed = splitFrames((data) => frames.push(data));
  return (chunk) => {
    feed(chunk ? decoder.decode(chunk, { stream: true }) : '\r\r');
    return frames.splice(0);
  };
}

/** The same response, whose frames `onFrame` hears as they are read. */
export function tapFrames(
  response: Response & { body: ReadableStream<Uint8Array> },
  onFrame: (data: string) => void,
  onClose?: () => void,
): Response {
  const framesIn = frameReader();
  const hear = (chunk?: Uint8Array) => {
    for (const data of framesIn(chunk)) onFrame(data);
  };
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      hear(chunk);
      controller.enqueue(chunk);
    },
    flush: () => hear(),
  });
  const closed = () => onClose?.();
  response.body.pipeTo(writable).then(closed, closed);
  return new Response(readable, response);
}

/** The events of a body that our own host or replay has written. `signal` hangs up on it. */
export function eventsIn(body: ReadableStream<Uint8Array>, signal: AbortSignal): AsyncGenerator<WireEvent> {
  const reader = body.getReader();
  const framesIn = frameReader();
  // Outside the generator, which never starts for a caller who leaves without reading.
  signal.addEventListener('abort', () => reader.cancel().catch(() => {}));
  return (async function* () {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      for (const data of framesIn(read.value)) yield JSON.parse(data);
    }
  })();
}

/** Streams events as the reader asks for them. `produce` gets a signal that aborts once nothing more will be read. */
export function eventResponse(
  produce: (closed: AbortSignal) => AsyncGenerator<WireEvent>,
  ...signals: (AbortSignal | undefined)[]
): Response {
  const { frame, contentType } = agUiSse();
  const encoder = new TextEncoder();
  const closed = new AbortController();
  const events = produce(closed.signal);
  let fail: (() => void) | undefined;
  const leave = () => {
    for (const signal of signals) signal?.removeEventListener('abort', fail as () => void);
    closed.abort();
    void events.return(undefined);
  };
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start(controller) {
      // As with a real fetch, an abort fails the body instead of ending it.
      fail = () => {
        controller.error(signals.find((signal) => signal?.aborted)?.reason);
        leave();
      };
      for (const signal of signals) signal?.addEventListener('abort', fail);
      if (signals.some((signal) => signal?.aborted)) fail();
    },
    async pull(controller) {
      const { done, value } = await events.next();
      if (closed.signal.aborted) return;
      if (!done) return controller.enqueue(encoder.encode(frame(value)));
      controller.close();
      leave();
    },
    cancel: leave,
  };
  return streamResponse(new ReadableStream(source, { highWaterMark: 0 }), contentType);
}

/** Passes items on in order, and lets its owner look at those that have yet to be taken. */
export class Lookahead<Item> implements AsyncIterable<Item> {
  readonly #source: AsyncIterator<Item>;
  readonly #ahead: Promise<IteratorResult<Item>>[] = [];

  constructor(source: AsyncIterable<Item>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    try {
      for (;;) {
        const { done, value } = await (this.#ahead.shift() ?? this.#source.next());
        if (done) return;
        yield value;
      }
    } finally {
      void this.#source.return?.();
    }
  }

  /** Ends with the source, or as soon as `until` resolves. */
  async *peek(until: Promise<void>): AsyncGenerator<Item> {
    for (let at = 0; ; at++) {
      const next = this.#ahead[at] ?? this.#source.next();
      this.#ahead[at] = next;
      const result = await Promise.race([until, next]);
      if (!result || result.done) return;
      yield result.value;
    }
  }
}
