import type { Message, RunAgentInput, ToolMessage } from '@ag-ui/core';
import type { OpenInterrupt, UserMessage } from '../../engine/events/events.js';
import type { TurnRequest } from '../../engine/log/command.js';
import { HostError } from '../../host/host-error.js';
import type { ThreadAccess } from '../../host/http/adapter.js';
import { joinFrames, streamResponse } from '../../host/http/framing.js';
import type { HeldThread } from '../../host/threads/held-thread.js';
import { sameJson } from '../../shared/json.js';
import type { AgUiEvent } from './ag-ui-event.js';
import { UNKNOWN_PART } from './input.js';
import { InputFilter, isEmpty, replyOf } from './input-filter.js';
import { inlined, withHandles, withShowableFiles } from './message-files.js';
import type { Exchange } from './options.js';
import { serializerFor } from './serializer.js';
import { snapshotsOf, transcriptOf } from './transcript.js';
import { translation } from './translation.js';

/** Answers a stock AG-UI client. It sends its whole history, hears one run, and stops that run by hanging up. */
export async function answerStockRun(
  { host, options, framing }: Exchange,
  input: RunAgentInput,
  incompleteIds: readonly string[],
): Promise<Response> {
  const { threadId, runId, messages } = input;
  const filter = new InputFilter(input, options);
  const serializing = { ...options, threadId, runId, onError: host.onError };
  const sentResume = Boolean(input.resume?.length);
  let interrupts: readonly OpenInterrupt[] = [];
  let thread: ThreadAccess;

  const stream = host.stream<AgUiEvent>({
    framing,
    // A host that keeps nothing cannot be asked for a file later.
    resolveFile: host.keepsThreads ? undefined : (file) => inlined(file, thread),
    async translate(opening) {
      const { isTranscript, earlier, state } = opening;
      const history = isTranscript
        ? withHandles(transcriptOf(earlier, options))
        : withoutStandIns(messages, interrupts);
      const shown = history && (await withShowableFiles(history, thread));
      const snapshots = isTranscript
        ? snapshotsOf
        : (all: Message[]) => [{ type: 'MESSAGES_SNAPSHOT', messages: all } as const];
      const lacksCall = (id: string) => !isTranscript && !hasCall(messages, (callId) => callId === id);
      const run = translation(serializing, opening, {
        reader: { sentResume, hearsPages: false, lacksCall },
        messages: shown ? snapshots(shown) : [],
        holdsState: !isTranscript && sameJson(state, input.state),
        notices: filter.notices,
      });
      return {
        ...run,
        retract: async (events) =>
          snapshotsOf(await withShowableFiles(withHandles(transcriptOf(events, options)), thread)),
      };
    },
  });
  function plan(held: HeldThread): Promise<TurnRequest> {
    interrupts = held.interrupts;
    if (incompleteIds.some((id) => !held.hasMessage(id))) {
      filter.note('attachment', { code: 'ERR_ATTACHMENT_UNREADABLE', message: UNKNOWN_PART });
    }
    return whatIsNew(input, held, filter);
  }
  /** A stock client keeps a message that was refused, and sends it again with every later one. */
  function onFileLeftOut(error: HostError, messageId: string): void {
    const newest = messages.at(-1);
    if (newest?.role === 'user' && newest.id === messageId) throw error;
    filter.note('attachment', error);
  }

  try {
    const submission = {
      command: { id: runId },
      signal: stream.signal,
      plan,
      checkTools: filter.checkTools,
      onFileLeftOut,
    };
    const knownResults = messages.flatMap((message) => (message.role === 'tool' ? message.toolCallId : []));
    thread = await host.thread(threadId);
    await thread.submit(submission, { subscriber: stream, knownResults });
    return stream.response();
  } catch (error) {
    const refusal = host.refusalFor(error);
    if (!sentResume || (refusal.status < 500 && refusal.code !== 'ERR_THREAD_NOT_FOUND')) return refusal.toResponse();
    // A stock client stays stuck on its interrupts unless it hears a run finish.
    const serializer = serializerFor(serializing, { sentResume, hearsPages: false, lacksCall: () => false });
    const events = serializer.settle({ kind: 'failed', failure: refusal.failure, interrupts });
    return streamResponse(joinFrames(events.map((event) => framing.frame(event))), framing.contentType);
  }
}

async function whatIsNew(input: RunAgentInput, held: HeldThread, filter: InputFilter): Promise<TurnRequest> {
  const { messages, resume = [], state } = input;
  const spoken = messages.filter(({ role }) => role !== 'system' && role !== 'developer');
  if (!held.isKept && (resume.length > 0 || spoken.at(-1)?.role === 'tool')) {
    throw new HostError(
      'ERR_NO_PENDING_ASK',
      'This host keeps no paused runs. Give its handler `threads` and `sessions`.',
    );
  }
  if (spoken.length < messages.length) filter.leaveOut('instructions');
  filter.noteIgnoredAnswers(held);

  const fresh = newUserMessages(spoken, held);
  const toolMessages = spoken.filter((message) => message.role === 'tool');
  const newest = spoken.at(-1 - fresh.length);
  if (newest?.role === 'tool' && !held.hasCall(newest.toolCallId)) filter.leaveOut('toolResult');
  // An answer that another tab has given first still counts as a request, though one with nothing left to do.
  const isTaken = (message: ToolMessage) =>
    held.pendingCallIds.includes(message.toolCallId) || (message === newest && held.hasCall(message.toolCallId));
  return {
    answers: resume.map(({ interruptId: id, status, payload }) => {
      return { id, status, payload, resultMessageId: standInFor(id, toolMessages, held)?.id };
    }),
    replies: toolMessages.filter(isTaken).map(replyOf),
    messages: fresh,
    regenerate: resume.length === 0 && isCutBack(spoken, held),
    frontendTools: filter.frontendTools,
    // A stock client sends an empty state when it has none.
    state: await filter.state(isEmpty(state) ? undefined : state, held),
    context: await filter.context(held),
  };
}

function newUserMessages(messages: Message[], held: HeldThread): UserMessage[] {
  const from = messages.findLastIndex(({ role, id }) => role !== 'user' || held.hasMessage(id)) + 1;
  const byId = new Map(messages.slice(from).map(({ id, content }) => [id, { id, content } as UserMessage]));
  return [...byId.values()];
}

/** A history cut back to the latest message or, as assistant-ui cuts it, to stored results of that message's turn. */
function isCutBack(messages: Message[], held: HeldThread): boolean {
  const at = messages.findLastIndex(({ role }) => role !== 'tool');
  const results = messages.slice(at + 1);
  if (results.length === 0) return messages[at]?.role === 'user' && messages[at].id === held.lastMessageId;
  const { hasEnded = false, resultIds = [] } = held.lastTurn ?? {};
  return hasEnded && results.every(({ id }) => resultIds.includes(id));
}

/** CopilotKit adds a tool message of its own to an approval, and discards a result under any other id. */
function standInFor(interruptId: string, toolMessages: ToolMessage[], held: HeldThread): ToolMessage | undefined {
  const callId = held.interrupts.find(({ id, kind }) => id === interruptId && kind === 'approval')?.call?.id;
  return toolMessages.findLast((message) => message.toolCallId === callId && !held.hasMessage(message.id));
}

/** The caller's messages without those stand-ins, which it would keep in place of the real results, if it has any. */
function withoutStandIns(messages: Message[], interrupts: readonly OpenInterrupt[]): Message[] | undefined {
  const gated = new Set(interrupts.flatMap(({ kind, call }) => (kind === 'approval' && call ? call.id : [])));
  const kept = messages.filter((message) => message.role !== 'tool' || !gated.has(message.toolCallId));
  // A caller that has not sent the call has not sent its whole history either, and a snapshot would cost it the rest.
  return kept.length < messages.length && hasCall(kept, (id) => gated.has(id)) ? kept : undefined;
}

function hasCall(messages: Message[], matches: (callId: string) => boolean): boolean {
  return messages.some((message) => 'toolCalls' in message && message.toolCalls?.some(({ id }) => matches(id)));
}
