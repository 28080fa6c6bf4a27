import type { StreamHandlerOptions } from './host/http/handler-options.js';
import { createStreamHandler, type StreamHandler } from './host/http/stream-handler.js';
import { agUi } from './protocols/ag-ui/adapter.js';
import { protobufFor } from './protocols/ag-ui/protobuf.js';

/**
 * Serves an agent as a function from `Request` to `Response`, which you mount on a route of any framework.
 * It keeps threads if you give it both `threads`, which says who is calling, and `sessions`, which stores them.
 *
 * @example
 * const handler = streamHandler({ agent, threads: localThreads(), sessions: memorySessions() });
 * app.post('/agent', (c) => handler(c.req.raw));
 */
export function streamHandler(options: StreamHandlerOptions): StreamHandler {
  return createStreamHandler(options, options.adapter ?? agUi(), protobufFor);
}
