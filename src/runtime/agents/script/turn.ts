import type { Tool } from '../../engine/definitions.js';
import type { Attachment } from '../../engine/events/events.js';
import { type ConversationMessage, type MessageOf, textOf } from '../../engine/model/conversation.js';
import { bytesOf, inlineBase64, mediaTypeOf } from '../../engine/model/files.js';
import { filesOf } from '../../engine/model/prompt/content.js';
import { decodeText } from '../../engine/model/prompt/file-parts.js';
import type { AnswerOrigin } from '../../engine/model/request-origin.js';
import type { ThreadFiles } from '../../engine/run-context.js';
import { filenameOf } from '../../shared/files.js';
import type { JsonObject } from '../../shared/json.js';
import type { ScriptAttachment, ScriptContext, ScriptResult } from './script.js';

/** Where a turn stands when the script is asked for its next answer. */
export interface ScriptTurn {
  readonly input: string;
  readonly last: ScriptResult | undefined;
  results(): readonly ScriptResult[];
  /** How many rounds of results have come since the person's message. */
  readonly rounds: number;
  /** Whether a model made any of those calls, and not the agent's own code. */
  readonly hasCalled: boolean;
  /** By name. Undefined where only the name is known. */
  readonly tools: ReadonlyMap<string, Tool | undefined>;
  /** False if a server that lists tools could not be reached. */
  readonly hasAllTools: boolean;
  /** Undefined if the request did not come from an agui-local host. */
  readonly hosted: Pick<ScriptContext, 'attachments' | 'state' | 'context' | 'earlier'> | undefined;
  warn(message: string): void;
}

/** Reads the conversation itself, since a prompt has fillers and summaries, and may have lost its older steps. */
export function turnOf({ invocation, messages, listing }: AnswerOrigin): ScriptTurn {
  const { execution, agent } = invocation;
  const { files, onWarning } = execution.runContext;
  const askedAt = messages.findLastIndex(({ role }) => role === 'user');
  const asked = messages[askedAt] as MessageOf<'user'> | undefined;
  const since = messages.slice(askedAt + 1);
  const calls = since.flatMap(callsIn);
  const exchange = exchangeOf(asked, since);
  const last = since.findLast((message) => message.role === 'tool');
  return {
    input: exchange.input,
    last: last && resultOf(last, argsByIdIn(since)),
    results: () => exchange.results,
    rounds: since.filter((message) => callsIn(message).length > 0).length,
    hasCalled: calls.some(({ providerCallId }) => providerCallId !== undefined),
    tools: new Map(listing.tools.map((tool) => [tool.name, tool])),
    hasAllTools: listing.isWhole,
    hosted: {
      attachments: asked ? filesOf(asked).map((file) => attachmentOf(file, files)) : [],
      state: execution.seenState,
      context: execution.turn.start.context,
      get earlier() {
        const starts = messages.flatMap(({ role }, at) => (role === 'user' ? at : []));
        return starts
          .slice(0, -1)
          .map((at, turn) => exchangeOf(messages[at] as MessageOf<'user'>, messages.slice(at + 1, starts[turn + 1])));
      },
    },
    warn: (message) => onWarning(message, { agent: agent.name }),
  };
}

/** The results are copied only when they are read, or every step would pay for all the steps before it. */
function exchangeOf(asked: MessageOf<'user'> | undefined, since: readonly ConversationMessage[]) {
  let results: ScriptResult[] | undefined;
  return {
    input: textOf(asked?.content ?? '').trim(),
    get results() {
      results ??= resultsIn(since);
      return results;
    },
  };
}

function resultsIn(messages: readonly ConversationMessage[]): ScriptResult[] {
  const argsById = argsByIdIn(messages);
  return messages.flatMap((message) => (message.role === 'tool' ? resultOf(message, argsById) : []));
}

function argsByIdIn(messages: readonly ConversationMessage[]) {
  return new Map(messages.flatMap(callsIn).map(({ id, args }) => [id, args]));
}

function callsIn(message: ConversationMessage) {
  return message.role === 'assistant' ? message.parts.flatMap((part) => (part.type === 'call' ? part : [])) : [];
}

function resultOf(
  { name, callId, outcome, editedArgs }: MessageOf<'tool'>,
  argsById: ReadonlyMap<string, JsonObject>,
): ScriptResult {
  const error = outcome.ok ? undefined : outcome.error;
  // A step that sorts a result in place must not change the thread.
  return structuredClone({
    name,
    ok: outcome.ok,
    value: outcome.ok ? (outcome.value ?? null) : undefined,
    error,
    denied: error?.kind === 'approval-denied',
    edited: editedArgs !== undefined,
    args: (editedArgs ?? argsById.get(callId) ?? {}) as JsonObject,
  });
}

function attachmentOf(file: Attachment, files: ThreadFiles): ScriptAttachment {
  const url = file.source.type === 'url' && inlineBase64(file) === undefined ? file.source.value : undefined;
  async function bytes(): Promise<Uint8Array> {
    const read = await bytesOf(file, files);
    if (read) return read.slice();
    throw new TypeError(url ? 'The attachment is a link, which is never fetched. Use its `url`.' : 'The file is gone.');
  }
  return { name: filenameOf(file), type: mediaTypeOf(file), url, bytes, text: async () => decodeText(await bytes()) };
}
