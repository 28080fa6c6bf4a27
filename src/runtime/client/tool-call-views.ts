import type { Message, ToolCall, ToolMessage } from '@ag-ui/core';
import type { ResultMetadata } from '../wire.js';
import { outcomeOf, ownMetadata, parseJson } from './messages.js';
import { shallowEqual } from './publisher.js';
import { completeJson } from './stream/complete-json.js';
import type { ToolCallStatus, ToolCallView } from './types.js';

/** Pairs calls with their results. A view keeps its identity until its call, its result or its status changes. */
export class ToolCallViews {
  readonly #known = new WeakMap<ToolCall, { view: ToolCallView; answer: ToolMessage | undefined }>();
  #views: readonly ToolCallView[] = [];
  #inputs: unknown;

  /** Nothing is read while `inputs` stay the same, so text costs nothing here. */
  of(
    messages: readonly Message[],
    statusOf: (callId: string) => ToolCallStatus,
    inputs: unknown[],
  ): readonly ToolCallView[] {
    if (shallowEqual(inputs, this.#inputs)) return this.#views;
    this.#inputs = inputs;
    const answers = new Map<string, ToolMessage>();
    for (const message of messages) if (message.role === 'tool') answers.set(message.toolCallId, message);

    const views: ToolCallView[] = [];
    for (const message of messages) {
      for (const call of (message.role === 'assistant' && message.toolCalls) || []) {
        const answer = answers.get(call.id);
        let known = this.#known.get(call);
        if (!known || known.answer !== answer || (!answer && known.view.status !== statusOf(call.id))) {
          known = { answer, view: viewOf(call, message.id, answer, statusOf(call.id)) };
          this.#known.set(call, known);
        }
        views.push(known.view);
      }
    }
    if (!shallowEqual(views, this.#views)) this.#views = views;
    return this.#views;
  }
}

function viewOf(
  call: ToolCall,
  messageId: string,
  answer: ToolMessage | undefined,
  open: ToolCallStatus,
): ToolCallView {
  const { result, error } = answer ? outcomeOf(answer) : {};
  let args = answer && ownMetadata<ResultMetadata>(answer).editedArgs;
  return {
    id: call.id,
    name: call.function.name,
    messageId,
    // Parsed only if someone shows them.
    get args() {
      args ??= argumentsSoFar(call.function.arguments);
      return args as ToolCallView['args'];
    },
    status: !answer ? open : !error ? 'done' : error.kind === 'cancelled' ? 'cancelled' : 'error',
    result,
    error,
  };
}

function argumentsSoFar(text: string): unknown {
  const [withLastValue, without] = completeJson(text);
  return parseJson(withLastValue) ?? parseJson(without) ?? {};
}
