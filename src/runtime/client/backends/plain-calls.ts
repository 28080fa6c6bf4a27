import type { Interrupt, Message, ResumeEntry } from '@ag-ui/core';
import { parseJson } from '../../shared/json.js';
import { OUTCOME_UNKNOWN } from '../../shared/wire.js';
import { approves, callIdOf, isQuestion } from '../interrupts.js';
import { failedReply } from '../messages.js';
import { callsWithoutResult, keepResultsWithCalls } from '../stream/result-order.js';
import { unansweredCalls } from '../thread/overlay.js';
import type { FrontendCall } from '../thread/state.js';
import type { BackendThread } from './backend.js';

type CallPhase =
  | { readonly phase: 'approved'; readonly editedArgs: unknown }
  /** `left`: the server has ended a run without giving its result. `begun`: the page has started its handler. */
  | { readonly phase: 'denied' | 'left' | 'begun' };

/** The calls without a result on a server that keeps nothing: which are the page's to run, and which must be closed. */
export function plainCalls(thread: BackendThread) {
  const calls = new Map<string, CallPhase>();

  /** A server may use an id again, for a call that owes nothing to the one that it has left or finished. */
  function announce(callId: string): void {
    const { transcript } = thread.state.confirmed;
    const phase = calls.get(callId)?.phase;
    const isFinished = () =>
      transcript.callOf(callId) && !callsWithoutResult(transcript.messages).some(({ id }) => id === callId);
    if (phase === 'left' || phase === 'begun' || (phase && isFinished())) calls.delete(callId);
  }

  /** Every call of the turns before has its result. */
  function startTurn(): void {
    calls.clear();
  }

  function begin(callId: string): void {
    calls.set(callId, { phase: 'begun' });
  }

  /** A frontend call that was denied is never run, whatever the server lists later. */
  function decide(interrupt: Interrupt, answer: ResumeEntry): void {
    if (!interrupt.toolCallId) return;
    const approved: CallPhase = { phase: 'approved', editedArgs: answer.payload?.editedArgs };
    calls.set(interrupt.toolCallId, (approves(answer) ?? isQuestion(interrupt)) ? approved : { phase: 'denied' });
  }

  /** A run has ended well. Returns the calls that it leaves to the page: those it has listed, or else all it has left. */
  function leave(listed: readonly string[]): FrontendCall[] {
    const { transcript, openCalls } = thread.state.confirmed;
    const left = openCalls.flatMap(({ id, stage }) =>
      stage !== 'abandoned' || calls.get(id)?.phase === 'approved' ? id : [],
    );
    const unanswered = callsWithoutResult(transcript.messages);
    const frontend = (listed.length > 0 ? listed : left).flatMap((id) => {
      const call = unanswered.findLast((each) => each.id === id)?.function;
      const known = calls.get(id);
      if (!call || known?.phase === 'denied') return [];
      const args = (known?.phase === 'approved' && known.editedArgs) || parseJson(call.arguments.trim() || '{}');
      return { id, name: call.name, args, ...(listed.length === 0 && { isUnlisted: true }) };
    });
    for (const id of left) if (calls.get(id)?.phase !== 'denied') calls.set(id, { phase: 'left' });
    return frontend;
  }

  /**
   * The messages with a result for each call, since a model's provider refuses a call that has none. It spares the calls
   * that the interrupts ask about, and with `sparesTurn` all that came after the last user message.
   */
  function close(messages: readonly Message[], interrupts: readonly Interrupt[], sparesTurn = false): Message[] {
    const { state, tools, endpoint } = thread;
    const ordered = keepResultsWithCalls(messages);
    const frontend = unansweredCalls({ ...state, pending: [] }, tools).map(({ id }) => id);
    const asked = interrupts.map(callIdOf);
    const over = sparesTurn ? ordered.slice(0, ordered.findLastIndex(({ role }) => role === 'user') + 1) : ordered;
    const closing = callsWithoutResult(over).flatMap(({ id, function: { name } }) => {
      if (asked.includes(id)) return [];
      const phase = calls.get(id)?.phase;
      const hasNotRun = phase === 'denied' || (phase !== 'begun' && (frontend.includes(id) || tools.has(name)));
      return hasNotRun
        ? failedReply(endpoint.newId(), id, 'cancelled', 'The call was cancelled.')
        : failedReply(endpoint.newId(), id, 'outcome-unknown', OUTCOME_UNKNOWN);
    });
    return keepResultsWithCalls([...ordered, ...closing]);
  }

  return { announce, startTurn, begin, decide, leave, close };
}
