/** How one event becomes one frame of the response's body. */
export interface SseFraming<Event, Frame extends string | Uint8Array = string | Uint8Array> {
  readonly contentType: string;
  /** A frame that readers ignore, sent to keep an idle connection open. */
  readonly heartbeat?: string;
  frame(event: Event): Frame;
}

const encoder = new TextEncoder();

/** Writes any event as a Server-Sent Event that is named after its `type` and holds its JSON. Use it in an adapter of your own. */
export function runEventSse<Event extends { readonly type: string }>(): SseFraming<Event, string> {
  return {
    contentType: 'text/event-stream',
    heartbeat: ':\n\n',
    frame: (event) => `event: ${event.type.replace(/[\r\n]/g, ' ')}\ndata: ${JSON.stringify(event)}\n\n`,
  };
}

export function streamResponse(body: BodyInit, contentType: string, init: ResponseInit = {}): Response {
  // The last two keep proxies from holding tokens back.
  const headers = { 'content-type': contentType, 'cache-control': 'no-store, no-transform', 'x-accel-buffering': 'no' };
  const response = new Response(body, { ...init, headers });
  if (init.headers) for (const [name, value] of new Headers(init.headers)) response.headers.set(name, value);
  return response;
}

export function joinFrames(frames: readonly (string | Uint8Array)[]): Uint8Array<ArrayBuffer> {
  if (frames.every((frame) => typeof frame === 'string')) return encoder.encode(frames.join(''));
  const parts = frames.map((frame) => (typeof frame === 'string' ? encoder.encode(frame) : frame));
  const chunk = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((offset, part) => {
    chunk.set(part, offset);
    return offset + part.length;
  }, 0);
  return chunk;
}
