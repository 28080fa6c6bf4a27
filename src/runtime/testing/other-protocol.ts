// A test agent whose adapter is not AG-UI's, such as uiMessageStream(). Its history is still played by our own client.
import type { AdapterRoute, ProtocolAdapter } from '../host/http/adapter.js';
import { agUi } from '../protocols/ag-ui/adapter.js';
import { onAbort } from '../shared/waiting.js';
import { TEST_URL } from './controlled-fetch.js';
import { type Fetch, readCall } from './streams.js';
import type { TestControls } from './test-controls.js';

const urlOf = (input: RequestInfo | URL): URL =>
  new URL(input instanceof Request ? input.url : input, globalThis.location?.href ?? TEST_URL);

export function besideAgUi(adapter: ProtocolAdapter): ProtocolAdapter {
  const own = agUi();
  return { ...adapter, handle: (request, host) => (request.url === TEST_URL ? own : adapter).handle(request, host) };
}

/** A `fetch` that reaches the adapter whatever the origin. Its stream is not read here, so a hold pauses only the agent. */
export function otherProtocolFetch(
  handle: (request: Request) => Promise<Response>,
  { hold, faults }: TestControls,
  disposed: AbortSignal,
): Fetch {
  return async (input, init) => {
    const { body, headers, signal } = await readCall(input, init);
    const method = init?.method ?? (input instanceof Request ? input.method : 'GET');
    disposed.throwIfAborted();
    signal?.throwIfAborted();
    const fault = method === 'POST' && faults.take('http-error');
    if (fault) return new Response('An injected fault.', { status: fault.status ?? 500 });

    hold.isAgentOnly = true;
    const left = new AbortController();
    for (const each of [signal, disposed]) onAbort(each, () => left.abort(each?.reason));
    // Stopping a run ends its hold.
    if (method === 'DELETE') hold.releaseIfPaused();
    onAbort(signal, () => hold.releaseIfPaused());
    const url = `${TEST_URL}/other${urlOf(input).pathname}`;
    const response = await handle(new Request(url, { method, headers, body: body || null }));
    // As with a real fetch, an abort fails the body instead of ending it.
    const failing = new TransformStream({
      start: (out) => void onAbort(left.signal, () => out.error(left.signal.reason)),
    });
    return new Response(response.body?.pipeThrough(failing), response);
  };
}

interface Listening {
  readonly route: AdapterRoute;
  readonly threadId: string;
  readonly fetch: Fetch;
}

const listening = /* @__PURE__ */ new Set<Listening>();
let restoreFetch: (() => void) | undefined;

/**
 * Answers the adapter's path for callers of the global `fetch`, until `disposed` aborts. Where several test agents are
 * live, a request goes to the one whose thread it names, or else to the latest.
 */
export function answerGlobalFetch(agent: Listening, disposed: AbortSignal): void {
  if (listening.size === 0) restoreFetch = interceptFetch();
  listening.add(agent);
  onAbort(disposed, () => listening.delete(agent) && listening.size === 0 && restoreFetch?.());
}

function interceptFetch(): () => void {
  const networkFetch = globalThis.fetch;
  const intercepting: Fetch = async (input, init) => {
    const { origin, pathname } = urlOf(input);
    const agents = [...listening].filter(({ route }) => `${pathname}/`.startsWith(`${route.path}/`));
    const isNamed = ({ threadId }: Listening) =>
      pathname.split('/').includes(encodeURIComponent(threadId)) ||
      String(init?.body).includes(JSON.stringify(threadId));
    const agent = origin === urlOf('/').origin && (agents.findLast(isNamed) ?? agents.at(-1));
    return agent ? agent.fetch(input, init) : networkFetch(input, init);
  };
  globalThis.fetch = intercepting;
  return () => {
    if (globalThis.fetch === intercepting) globalThis.fetch = networkFetch;
  };
}
