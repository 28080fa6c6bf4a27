import { assertId, HostError } from '../../host/host-error.js';
import type { AdapterHost, ProtocolAdapter } from '../../host/http/adapter.js';
import { assertBooleans, assertKnownOptions } from '../../shared/option-checks.js';
import { streamAnswer } from './answer-stream.js';
import { runCommand, stop } from './commands.js';
import { continueAnswer, noUserTurn } from './continuation.js';
import { isFileInRequest } from './files.js';
import { historyOf } from './history.js';
import { answerMessage } from './new-turn.js';
import type { Exchange, UiMessageStreamOptions } from './options.js';
import { readChatRequest } from './request.js';
import { lastMessageOf, viewOf } from './turns.js';

const ROUTES = 'POST <path>, GET and DELETE <path>/<id>/stream, and GET and DELETE <path>/<id>/messages';
const NO_STORE = { 'cache-control': 'no-store' };
const MAX_CUT_SHORT = 1000;

/**
 * Makes an adapter that serves the AI SDK's `useChat` in place of AG-UI, by default at `/api/chat`. Pass it to
 * `streamHandler`, `serveAgent` or `appHandler`.
 *
 * @example
 * serveAgent({ agent, adapter: uiMessageStream() });
 */
export function uiMessageStream(options: UiMessageStreamOptions = {}): ProtocolAdapter {
  assertKnownOptions('uiMessageStream()', options, ['resume', 'reasoning', 'toolErrors']);
  assertBooleans('uiMessageStream()', { resume: options.resume, reasoning: options.reasoning });
  /** Threads whose history was last read in the middle of a run. That run may end before the page asks to resume it. */
  const cutShort = new Set<string>();

  async function send(host: AdapterHost): Promise<Response> {
    const request = readChatRequest(await host.readJson(isFileInRequest).catch(withAdviceOnSize));
    const { threadId, messages, messageId, regenerates } = request;
    const exchange = { host, options, thread: await host.thread(threadId) };
    cutShort.delete(nameOf(exchange));
    const last = messages.findLast(({ role }) => role !== 'system');
    const named = messages.find(({ id }) => id === messageId) ?? last;
    if (named?.role === 'assistant' && !regenerates) return continueAnswer(exchange, named);
    if (last?.role === 'user') return answerMessage(exchange, request, last);
    throw noUserTurn();
  }

  async function resume(exchange: Exchange): Promise<Response> {
    const view = await viewOf(exchange.thread);
    const { activity } = view.status;
    const messageId = lastMessageOf(view)?.id;
    const isLive = activity === 'running' || activity === 'interrupted';
    if (!messageId || !(isLive || cutShort.has(nameOf(exchange)))) return noContent();
    const continuing = { command: runCommand({ continues: true }), queues: true };
    return streamAnswer(exchange, { messageId }, activity === 'interrupted' ? continuing : undefined);
  }

  async function history(exchange: Exchange): Promise<Response> {
    const body = await exchange.host.body(() => historyPieces(exchange));
    return new Response(body, { headers: { ...NO_STORE, 'content-type': 'application/json' } });
  }

  async function* historyPieces(exchange: Exchange): AsyncGenerator<string> {
    const view = await viewOf(exchange.thread);
    cutShort.delete(nameOf(exchange));
    if (view.status.activity === 'running') cutShort.add(nameOf(exchange));
    if (cutShort.size > MAX_CUT_SHORT) cutShort.delete(cutShort.values().next().value as string);
    yield JSON.stringify({ messages: await historyOf(exchange, view), state: view.state });
  }

  async function route(request: Request, host: AdapterHost): Promise<Response> {
    const { method, url, headers } = request;
    const [, id, resource] = /\/([^/]+)\/(stream|messages)$/.exec(new URL(url).pathname) ?? [];
    if (method === 'POST') return send(host);
    if (!id || (method !== 'GET' && method !== 'DELETE')) {
      throw new HostError('ERR_METHOD_NOT_ALLOWED', `uiMessageStream() answers ${ROUTES}.`);
    }
    // A link or a picture on another site sends no Origin, and resuming may carry a run on.
    if (/^(navigate|no-cors)$/.test(headers.get('sec-fetch-mode') ?? '')) {
      throw new HostError('ERR_ORIGIN_NOT_ALLOWED', 'The agent does not answer links. Call it with fetch.');
    }
    const threadId = decoded(id);
    assertId('id', threadId);
    const exchange = { host, options, thread: await host.thread(threadId) };
    if (method === 'GET') return (resource === 'stream' ? resume : history)(exchange);
    await (resource === 'stream' ? stop(exchange.thread) : exchange.thread.delete()).catch((error) => {
      if (HostError.from(error).code !== 'ERR_THREAD_NOT_FOUND') throw error;
    });
    return noContent();
  }

  return {
    route: { path: '/api/chat', hasSubPaths: true },
    servesToolErrors: options.toolErrors === 'served',
    handle: (request, host) => route(request, host).catch((error) => asPlainText(host.refusalFor(error))),
  };
}

/** Two users may have threads with the same id. */
const nameOf = ({ thread: { bound } }: Exchange): string => JSON.stringify([bound.principal, bound.threadId]);

const noContent = (): Response => new Response(null, { status: 204, headers: NO_STORE });

/** A chat whose answers have outgrown the limit is refused however short its new message is. */
function withAdviceOnSize(error: unknown): never {
  if (!(error instanceof HostError) || error.code !== 'ERR_BODY_TOO_LARGE') throw error;
  const advice = 'By default useChat sends the whole chat. Its transport can send only the last message, as `message`.';
  throw new HostError(error.code, `${error.message} ${advice}`);
}

/** `useChat` shows the whole body of a refusal as its error's message. */
function asPlainText(refusal: HostError): Response {
  const response = new Response(refusal.message, refusal.toResponse());
  response.headers.set('content-type', 'text/plain; charset=utf-8');
  response.headers.set('x-content-type-options', 'nosniff');
  response.headers.set('x-agui-local-error', refusal.code);
  return response;
}

/** Empty if the text is not percent-encoded as it should be. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return '';
  }
}
