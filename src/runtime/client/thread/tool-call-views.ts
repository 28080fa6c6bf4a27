import type { Message, ToolCall, ToolMessage } from '@ag-ui/core';
import type { ResultMetadata } from '../../shared/wire.js';
import { outcomeOf, ownMetadata } from '../messages.js';
import { shallowEqual, stable } from '../publisher.js';
import { callsOf } from '../stream/message-list.js';
import { partialJsonReader } from '../stream/partial-json.js';
import { resultsByCall } from '../stream/result-order.js';
import type { ToolCallStatus, ToolCallView } from '../types.js';

/** Pairs calls with their results. A view keeps its identity until its call, its result or its status changes. */
export class ToolCallViews {
  readonly #known = new WeakMap<ToolCall, { view: ToolCallView; answer: ToolMessage | undefined }>();
  /** By the id of each call that has no result, and whose arguments may therefore still grow. */
  readonly #readers = new Map<string, (json: string) => unknown>();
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
    const answers = resultsByCall(messages);
    const views: ToolCallView[] = [];
    for (const message of messages) {
      for (const call of callsOf(message)) {
        const answer = answers.get(call);
        let known = this.#known.get(call);
        if (!known || known.answer !== answer || (!answer && known.view.status !== statusOf(call.id))) {
          const read = this.#readers.get(call.id) ?? partialJsonReader();
          if (answer) this.#readers.delete(call.id);
          else this.#readers.set(call.id, read);
          known = { answer, view: viewOf(call, message.id, answer, statusOf, read) };
          this.#known.set(call, known);
        }
        views.push(known.view);
      }
    }
    this.#views = stable(this.#views, views);
    return this.#views;
  }
}

function statusOfError({ kind }: { kind: string }): ToolCallStatus {
  if (kind === 'outcome-unknown') return 'unknown';
  return kind === 'cancelled' ? 'cancelled' : 'error';
}

function viewOf(
  call: ToolCall,
  messageId: string,
  answer: ToolMessage | undefined,
  statusOf: (callId: string) => ToolCallStatus,
  read: (json: string) => unknown,
): ToolCallView {
  const { result, error } = answer ? outcomeOf(answer) : {};
  let args = answer && ownMetadata<ResultMetadata>(answer).editedArgs;
  return {
    id: call.id,
    name: call.function.name,
    messageId,
    // Parsed only if someone shows them.
    get args() {
      args ??= read(call.function.arguments) ?? {};
      return args as ToolCallView['args'];
    },
    status: !answer ? statusOf(call.id) : error ? statusOfError(error) : 'done',
    result,
    error,
  };
}
