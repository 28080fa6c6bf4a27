import { agUi } from './ag-ui/adapter.js';
import { createStreamHandler, type StreamHandler, type StreamHandlerOptions } from './host/stream-handler.js';

/** Serves an agent as a function from `Request` to `Response`, for any route of any framework. */
export function streamHandler(options: StreamHandlerOptions): StreamHandler {
  return createStreamHandler(options, options.adapter ?? agUi());
}
