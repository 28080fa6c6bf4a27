import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { isObject } from '../../shared/json.js';
import { deferred, nextTask } from '../../shared/waiting.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';
import { CALL_BEGINS, CALL_WAITS, type LanguageModel, modelKey } from './language-model.js';
import { ModelError } from './provider-faults.js';
import { type Finish, isBotchedCall, isCutOff } from './provider-quirks.js';
import { type RequestOrigin, signalOptions } from './request-origin.js';

export type StreamPart = LanguageModelV3StreamPart;

/** Where a model's answer goes. */
export interface AnswerSink {
  take(part: StreamPart): Promise<void> | void;
}

export interface Ending {
  readonly finish: Finish;
  readonly usage: LanguageModelV3Usage | undefined;
}

export interface StreamRequest {
  readonly model: LanguageModel;
  readonly options: Omit<LanguageModelV3CallOptions, 'abortSignal'>;
  readonly streams: boolean;
  readonly idleTimeoutMs: number;
  readonly origin: RequestOrigin;
}

/** The watch looks this often in each timeout, so that no token has to set a timer. */
const LOOKS_PER_TIMEOUT = 20;
/** Providers send these before they know whether they can answer. */
const PREAMBLE = /^(?:stream-start|response-metadata|raw|ping|custom|source|(?:text|reasoning)-(?:start|end))$/;

/** One request to a model. It is open once the model has begun to answer: until then, it can be made again. */
export class ModelStream {
  readonly #invocation: AgentInvocation;
  readonly #request: StreamRequest;
  readonly #controller = new AbortController();
  readonly #aborted = deferred<undefined>();
  readonly #received: StreamPart[] = [];
  readonly #forgetInvocation: () => void;
  #reader: ReadableStreamDefaultReader<StreamPart> | undefined;
  #cancelLook: (() => void) | undefined;
  /** A look counts only if the one before it was silent too, or was the start. */
  #silentLooks = 1;

  private constructor(invocation: AgentInvocation, request: StreamRequest) {
    this.#invocation = invocation;
    this.#request = request;
    this.#watch();
    this.#controller.signal.addEventListener(CALL_WAITS, () => this.#cancelLook?.());
    this.#controller.signal.addEventListener(CALL_BEGINS, () => {
      this.#silentLooks = 1;
      this.#watch();
    });
    this.#forgetInvocation = invocation.onClose(() => this.abort(invocation.signal.reason));
  }

  static async open(invocation: AgentInvocation, request: StreamRequest): Promise<ModelStream> {
    const stream = new ModelStream(invocation, request);
    try {
      await stream.#begin();
      return stream;
    } catch (error) {
      stream.#close();
      throw error;
    }
  }

  /** Gives `sink` the whole answer. */
  async pipeTo(sink: AnswerSink): Promise<Ending> {
    const { execution } = this.#invocation;
    const { slice } = execution;
    const { signal } = this.#controller;
    let ending: Ending | undefined;
    let hasSpoken = false;
    try {
      for (;;) {
        const part = this.#received.shift() ?? (await this.#reader?.read())?.value;
        signal.throwIfAborted();
        if (!part) return ending ?? cutOff();
        ending = this.#check(part) ?? ending;
        const taking = sink.take(part);
        if (taking) await taking;
        if (!hasSpoken && part.type === 'text-delta') {
          hasSpoken = true;
          // The first token's readers wake in one task, and send it in the next.
          await nextTask();
          await slice.yield();
        } else if (slice.isUsedUp) await slice.yield();
      }
    } finally {
      this.#close();
    }
  }

  abort(reason?: unknown): void {
    this.#controller.abort(reason);
    this.#aborted.resolve(undefined);
    this.#close();
  }

  #close(): void {
    this.#cancelLook?.();
    // Undefined while the constructor finds its invocation closed already.
    this.#forgetInvocation?.();
    this.#reader?.cancel().catch(() => {});
  }

  async #begin(): Promise<void> {
    const { signal } = this.#controller;
    const { slice } = this.#invocation.execution;
    signal.throwIfAborted();
    // A model may ignore its signal.
    await Promise.race([this.#call(), this.#aborted.promise]);
    for (;;) {
      const part = (await this.#reader?.read())?.value;
      signal.throwIfAborted();
      if (!part) return cutOff();
      this.#received.push(part);
      if (part.type === 'error') throw part.error;
      if (part.type === 'finish' && endingOf(part).finish.unified === 'content-filter') {
        throw new ModelError(`The provider has filtered the prompt: ${part.finishReason.raw}`, 'filtered');
      }
      if (!PREAMBLE.test(part.type) && !('delta' in part && !part.delta)) return;
      this.#invocation.execution.countOutput(1);
      if (slice.isUsedUp) await slice.yield();
    }
  }

  async #call(): Promise<void> {
    const { streams, options } = this.#request;
    const model = this.#request.model as LanguageModelV3;
    const callOptions = { ...options, ...signalOptions(this.#controller.signal, this.#request.origin) };
    const { stream } = streams ? await model.doStream(callOptions) : asStream(await model.doGenerate(callOptions));
    this.#reader = stream.getReader();
    if (this.#controller.signal.aborted) this.#close();
  }

  /** Takes note of a part, and throws if it says that the answer has failed. */
  #check(part: StreamPart): Ending | undefined {
    const { execution, agent } = this.#invocation;
    execution.countOutput(('delta' in part && part.delta?.length) || 1);
    // V4 has `ping`, which shows only that the connection is alive.
    if ((part.type as string) !== 'ping') this.#silentLooks = 0;
    if (part.type === 'error') throw part.error;
    if (part.type === 'stream-start') {
      for (const warning of part.warnings ?? []) {
        const message = `The model ${modelKey(this.#request.model)} warns: ${warningText(warning)}`;
        execution.runContext.onWarning(message, { agent: agent.name });
      }
    }
    return part.type === 'finish' ? endingOf(part) : undefined;
  }

  #watch(): void {
    const { idleTimeoutMs } = this.#request;
    this.#cancelLook = this.#invocation.execution.runContext.timers.after(idleTimeoutMs / LOOKS_PER_TIMEOUT, () => {
      if (this.#silentLooks++ < LOOKS_PER_TIMEOUT) return this.#watch();
      this.abort(
        new DOMException(`The model sent nothing for ${idleTimeoutMs} ms (\`idleTimeoutMs\`).`, 'TimeoutError'),
      );
    });
  }
}

/** Half an answer must not pass for a whole one. */
function cutOff(): never {
  throw new ModelError("The model's stream ended before the model had finished.", 'cut-off');
}

function endingOf({ finishReason, usage }: Extract<StreamPart, { type: 'finish' }>): Ending {
  const finish: Finish = { unified: finishReason?.unified ?? 'stop', raw: finishReason?.raw };
  if (isCutOff(finish)) cutOff();
  if (finish.unified !== 'error') return { finish, usage };
  const code = isBotchedCall(finish) ? 'ERR_EMPTY_ANSWER' : 'ERR_RUN_FAILED';
  throw new ModelError(`The model ended with an error: ${finish.raw}`, 'other', code);
}

function warningText(warning: unknown): string {
  const { type, feature, setting, details, message } = isObject(warning) ? warning : { message: warning };
  const subject = feature ?? setting;
  return [subject && `${subject} (${type}).`, details, message].filter(Boolean).join(' ');
}

function asStream({ content, warnings, finishReason, usage }: LanguageModelV3GenerateResult) {
  const parts = content.flatMap((part): StreamPart[] => {
    if (part.type !== 'text' && part.type !== 'reasoning') return [part];
    const { type, text, ...rest } = part;
    return [
      { type: `${type}-delta`, id: '', delta: text },
      { ...rest, type: `${type}-end`, id: '' },
    ];
  });
  // An answer that has come whole was not cut off, even if it gives no reason for its end.
  const finish = { ...finishReason, raw: finishReason?.raw ?? '' };
  const stream = new ReadableStream<StreamPart>({
    start(controller) {
      controller.enqueue({ type: 'stream-start', warnings });
      for (const part of parts) controller.enqueue(part);
      controller.enqueue({ type: 'finish', finishReason: finish, usage });
      controller.close();
    },
  });
  return { stream };
}
