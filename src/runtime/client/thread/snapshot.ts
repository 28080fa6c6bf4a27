import type { Interrupt, Message } from '@ag-ui/core';
import type { FrontendTools } from '../frontend-tools/frontend-tools.js';
import { approves, callIdOf, withRefusal } from '../interrupts.js';
import { stable } from '../publisher.js';
import { callsOf } from '../stream/message-list.js';
import type { ThreadSnapshot, ToolCallStatus } from '../types.js';
import { noticesWithin } from './notices.js';
import {
  answersOf,
  interruptsOf,
  messagesOf,
  queuedOf,
  sharedStateOf,
  shownError,
  statusOf,
  unansweredCalls,
} from './overlay.js';
import { NO_PROGRESS } from './progress.js';
import type { Silence } from './silence.js';
import { commandsOf, type ThreadState } from './state.js';
import { ToolCallViews } from './tool-call-views.js';

/** Makes a thread's snapshots. Whatever has not changed since the last one keeps its identity. */
export function snapshotMaker(tools: FrontendTools, silence: Silence): (state: ThreadState) => ThreadSnapshot {
  const views = new ToolCallViews();
  let last: ThreadSnapshot | undefined;

  return (state) => {
    const { confirmed, pending } = state;
    const { transcript, openCalls, activity, cursor } = confirmed;
    const status = statusOf(state, tools);
    const shown = pending.filter((command) => command.status !== 'queued' || command.kind !== 'message');
    const overlaid = messagesOf(state, shown);
    const messages = overlaid === transcript.messages ? overlaid : stable(last?.messages, overlaid);
    const newest = messages.at(-1);
    const progress = newest?.role === 'user' && !transcript.has(newest.id) ? NO_PROGRESS : confirmed.progress;
    const answers = commandsOf(pending, 'answer');
    const answerTo = ({ id }: Interrupt) => answers.find(({ entry }) => entry.interruptId === id);
    const interrupts = stable(
      last?.interrupts,
      interruptsOf(state).map((each) => withRefusal(each, answerTo(each)?.refusal)),
    );
    const pendingCalls = stable(
      last?.pendingCalls,
      unansweredCalls(state, tools).flatMap((call) => tools.asChecked(call) ?? []),
    );

    function callStatus(id: string): ToolCallStatus {
      if (tools.isHandling(id)) return 'running';
      const interrupt = interrupts.find((each) => callIdOf(each) === id);
      const answer = interrupt && answerTo(interrupt);
      const mayHaveRun = answer?.status === 'unknown' || (answer?.status === 'stored' && status === 'error');
      if (mayHaveRun && approves(answer.entry) !== false) return 'unknown';
      if (interrupt || pendingCalls.some((call) => call.id === id)) return 'waiting';
      const stage = openCalls.find((call) => call.id === id)?.stage;
      // A page that joins our host's run has not heard its calls start. Other servers may never send a call's result.
      const isUnderWay = cursor ? activity !== 'idle' && isInLastTurn(transcript.messages, id) : stage !== undefined;
      if (!isUnderWay || stage === 'abandoned' || (status !== 'running' && status !== 'waiting')) return 'unknown';
      return stage === 'streaming' ? stage : status;
    }
    const inputs = [transcript.toolRevision, openCalls, cursor, pending, interrupts, pendingCalls, status];
    const notices = noticesWithin(confirmed, overlaid);

    last = {
      status,
      messages,
      state: sharedStateOf(state, pending),
      interrupts,
      error: shownError(state),
      answers: stable(last?.answers, answersOf(state)),
      toolCalls: views.of(messages, callStatus, inputs),
      pendingCalls,
      queued: stable(last?.queued, queuedOf(state)),
      notices: stable(
        last?.notices,
        notices.map(({ notice }) => notice),
      ),
      noticeTurns: stable(
        last?.noticeTurns,
        notices.map(({ turn }) => turn),
      ),
      stillWaiting: silence.isLong,
      ...progress,
      // AG-UI also reports success for a run that leaves calls to the page, and may follow it with an error.
      outcome: progress.outcome === 'success' && status !== 'idle' ? undefined : progress.outcome,
    };
    return last;
  };
}

function isInLastTurn(messages: readonly Message[], callId: string): boolean {
  const holdsCall = (message: Message) => callsOf(message).some(({ id }) => id === callId);
  return messages.findLast((message) => message.role === 'user' || holdsCall(message))?.role === 'assistant';
}
