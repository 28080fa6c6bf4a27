import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ThreadKey } from '../../storage/session-store.js';
import type { RecordListener } from '../engine/log/log-writer.js';
import type { LanguageModel } from '../engine/model/language-model.js';
import { originOf } from '../engine/model/request-origin.js';
import type { ErrorContext, RunContext } from '../engine/run-context.js';
import { overriding } from '../shared/overriding.js';
import type { Problem, RequestNote } from './feed-reply.js';
import type { NoteStore } from './notes.js';
import { problemOf } from './problems.js';
import { offeredToolOf, promptMessageOf, settingsOf } from './prompts.js';

/** The same context, with a note taken of each request to a model, each real error and the time of each record. */
export function watchThread(store: NoteStore, key: ThreadKey, context: RunContext): RunContext {
  const { log } = context.writer;
  /** An error of a model is noted with its request, and then reported again when its step fails. */
  let lastModelError: unknown;
  let lastOptions: unknown;
  const secrets = () => [context.locals(), lastOptions];

  function noteProblem(severity: Problem['severity'], thrown: unknown, { callId }: ErrorContext = {}): void {
    const id = callId ?? log.thread.lastRun?.id;
    if (id !== undefined) store.of(key).addProblem(id, problemOf(severity, thrown, secrets()));
  }

  const noteTime: RecordListener = (record) => {
    switch (record.type) {
      case 'run':
        store.withRoom(key).on(record.id).startedAt = Date.now();
        break;
      case 'call':
        // The time that a call waits for approval is not the tool's.
        if (!record.gated) store.of(key).on(record.id).startedAt = Date.now();
        break;
      case 'model-start':
      case 'agent-start':
      case 'started':
      case 'interrupt':
        store.of(key).on(record.id).startedAt = Date.now();
        break;
      case 'model-end':
      case 'agent-end':
      case 'result':
      case 'answer':
        store.of(key).on(record.id).endedAt = Date.now();
        break;
      case 'end':
        if (log.thread.lastRun) store.of(key).on(log.thread.lastRun.id).endedAt = Date.now();
    }
  };

  function watchModel(given: LanguageModel, stepId: string, agent: string): LanguageModel {
    const model = given as LanguageModelV3;

    async function send<Result>(
      options: LanguageModelV3CallOptions,
      call: (request: RequestNote, fail: (error: unknown) => void) => Promise<Result>,
    ): Promise<Result> {
      const notes = store.withRoom(key);
      const request: RequestNote = {
        agent,
        isSummary: originOf(options) === 'summary',
        tools: notes.table.keep(`tools of ${agent}`, (options.tools ?? []).map(offeredToolOf)),
        prompt: notes.table.keep(`prompts of ${agent}`, options.prompt.map(promptMessageOf)),
        settings: settingsOf(options),
        startedAt: Date.now(),
      };
      notes.addRequest(stepId, request);
      const providerTools = options.tools?.map((tool) => ('args' in tool ? tool.args : undefined));
      lastOptions = Object.values({ ...options.headers, ...options.providerOptions, ...providerTools });
      const fail = (error: unknown) => {
        if (request.problem || options.abortSignal?.aborted) return;
        lastModelError = error;
        request.endedAt = Date.now();
        request.problem = problemOf('error', error, secrets());
        notes.count(request.problem);
      };
      return call(request, fail).catch((error) => {
        fail(error);
        throw error;
      });
    }

    const doGenerate = (options: LanguageModelV3CallOptions) =>
      send(options, async (request) => {
        const result = await model.doGenerate(options);
        request.endedAt = Date.now();
        return result;
      });
    const doStream = (options: LanguageModelV3CallOptions) =>
      send(options, async (request, fail) => {
        const result = await model.doStream(options);
        return { ...result, stream: watchStream(result.stream, request, fail) };
      });
    return overriding(given, { doStream: given.doStream && doStream, doGenerate: given.doGenerate && doGenerate });
  }

  context.writer.listen(noteTime);
  return {
    ...context,
    watchModel,
    onError(error, where) {
      context.onError(error, where);
      if (error === undefined || error !== lastModelError) noteProblem('error', error, where);
    },
    onWarning(message, where) {
      context.onWarning(message, where);
      noteProblem('warning', message, where);
    },
  };
}

/** It reads only when it is read, so that the model is asked for nothing sooner than without it. */
function watchStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  request: RequestNote,
  fail: (error: unknown) => void,
): ReadableStream<LanguageModelV3StreamPart> {
  const reader = stream.getReader();
  const source: UnderlyingDefaultSource<LanguageModelV3StreamPart> = {
    async pull(controller) {
      const { done, value: part } = await reader.read().catch((error) => {
        fail(error);
        throw error;
      });
      if (done) return controller.close();
      if (part.type === 'error') fail(part.error);
      else if (part.type === 'finish') request.endedAt = Date.now();
      else if ('delta' in part || part.type === 'tool-call') request.firstTokenAt ??= Date.now();
      controller.enqueue(part);
    },
    cancel: (reason) => reader.cancel(reason),
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}
