import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { CALL_BEGINS, CALL_WAITS, type LanguageModel } from '../../engine/model/language-model.js';
import { ModelError } from '../../engine/model/provider-faults.js';
import { deferred, onAbort, within } from '../../shared/waiting.js';
import { type ErrorFields, errorFrom } from './error-fields.js';
import {
  ASK_AGAIN_MS,
  assertModelName,
  type Call,
  type News,
  namesOf,
  newId,
  type Part,
  type Reply,
} from './protocol.js';
import { type Transport, transport } from './transport.js';

/** How long a call waits for any page to offer the model. A tab that reloads needs that long on a slow device. */
const OFFER_WAIT_MS = 10_000;

/**
 * Makes a language model that forwards each call to the page that has called `lendModel` with the same name. The agent
 * can be in the Service Worker or in a page.
 *
 * @example
 * serveAgent({ agent: defineAgent({ name: 'helper', model: pageModel('local') }) });
 */
export function pageModel(name: string): LanguageModel {
  assertModelName(name);
  return {
    specificationVersion: 'v3',
    // As with any `.chat` provider, a tool's files go in a user message, where every kind of model can read them.
    provider: 'page.chat',
    modelId: name,
    supportedUrls: {},
    doStream: async (options: LanguageModelV3CallOptions) => ({ stream: call(name, 'doStream', options) }),
    async doGenerate(options: LanguageModelV3CallOptions) {
      const { value } = await call(name, 'doGenerate', options).getReader().read();
      if (value?.type === 'error') throw value.error;
      return value;
    },
  };
}

/** Every failure comes as an `error` part, behind the parts that came before it. */
function call(name: string, method: Call['method'], { abortSignal, ...options }: LanguageModelV3CallOptions) {
  const link = transport();
  const id = newId('call');
  const ended = new AbortController();
  const { signal } = ended;
  let out: ReadableStreamDefaultController<Part>;

  function end(last?: Part): void {
    if (signal.aborted) return;
    if (last) out.enqueue(last);
    out.close();
    ended.abort();
  }
  const fail = (error: unknown) => end({ type: 'error', error });

  function hear(reply: Reply): void {
    if (reply.type === 'parts') {
      for (const part of reply.parts) {
        out.enqueue(part.type === 'error' ? { type: 'error', error: errorFrom(part.error as ErrorFields) } : part);
      }
    } else if (reply.type === 'load-failed') {
      const cause = errorFrom(reply.error);
      const message = `The model "${name}" did not load: ${cause.message}`;
      fail(Object.assign(new ModelError(message, 'other', 'ERR_MODEL_LOAD_FAILED'), { cause }));
    } else if (reply.type === 'done') end();
    else abortSignal?.dispatchEvent(new Event(reply.type === 'queued' ? CALL_WAITS : CALL_BEGINS));
  }

  async function send(): Promise<void> {
    const [lender] = await Promise.all([findLender(link, name, signal), link.hold(id, signal)]);
    link.open(id, signal, hear);
    link.onFree(lender, signal, () => fail(new ModelError(`The page that lent "${name}" has gone.`, 'lender-gone')));
    link.open<Call>(lender, signal)({ id, method, options });
  }

  return new ReadableStream<Part>({
    start(controller) {
      out = controller;
      onAbort(
        signal,
        onAbort(abortSignal, () => fail(abortSignal?.reason)),
      );
      send().catch(fail);
    },
    cancel: () => ended.abort(),
  });
}

/** Resolves to the id of the page that has the model, or is loading it. */
async function findLender(link: Transport, name: string, signal: AbortSignal): Promise<string> {
  const names = namesOf(await link.app(), name);
  const found = deferred<string>();
  const asking = new AbortController();
  const post = link.open<News>(names.model, asking.signal, (news) => {
    if (news.type === 'state' && news.status !== 'error') found.resolve(news.lender);
  });
  try {
    for (let unofferedMs = 0; unofferedMs < OFFER_WAIT_MS; ) {
      signal.throwIfAborted();
      post({ type: 'wanted' });
      const lender = await within(ASK_AGAIN_MS, found.promise);
      if (lender) return lender;
      unofferedMs = (await link.heldLocks()).some(names.isOffer) ? 0 : unofferedMs + ASK_AGAIN_MS;
    }
  } finally {
    asking.abort();
  }
  const message = `No open page offers the model "${name}". Call \`lendModel\` with that name in the page.`;
  throw new ModelError(message, 'other', 'ERR_MODEL_NOT_LENT');
}
