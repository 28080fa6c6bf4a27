import { memo, type ReactElement, type ReactNode, useContext } from 'react';
import type { Message, Notice } from '../../../client.js';
import { shallowEqual } from '../../../runtime/client/publisher.js';
import { Question } from '../cards/question.js';
import { useChat } from '../chat-context.js';
import { CopyButton, IconButton } from '../controls/buttons.js';
import { useLabels, useOptions } from '../options.js';
import { answerIn } from '../text.js';
import { useRunFields } from '../use-run-fields.js';
import { callElement, Entry } from './entry.js';
import { Note } from './note.js';
import { Subagent } from './subagent.js';
import { type CallExtras, type Extras, ExtrasContext, grouped } from './use-extras.js';

interface TurnProps {
  /** A user message and all that answers it. Only a thread's first turn may begin with another message. */
  readonly messages: readonly Message[];
  readonly calls: readonly CallExtras[];
  /** For the last turn, the thread's status. */
  readonly phase: 'past' | 'running' | 'idle' | 'unfinished';
}

export const Turn = /* @__PURE__ */ memo(
  function Turn({ messages, calls, phase }: TurnProps): ReactElement {
    const { labels, actions } = useOptions();
    const extras = useContext(ExtrasContext);
    const isAsked = messages[0]?.role === 'user';
    const answer = phase === 'past' || phase === 'idle' ? answerIn(messages) : '';
    return (
      <div className="agui-turn" data-phase={phase}>
        {elementsOf({ messages, calls, phase }, extras)}
        {isAsked && (answer || phase === 'idle') && (
          <div className="agui-actions">
            {actions.copy !== false && answer && <CopyButton text={answer} label={labels.copy} />}
            {phase === 'idle' && <LastTurnActions />}
          </div>
        )}
      </div>
    );
  },
  (before, after) =>
    before.phase === after.phase &&
    shallowEqual(before.messages, after.messages) &&
    before.calls.length === after.calls.length &&
    before.calls.every((each, at) => shallowEqual(each, after.calls[at])),
);

function elementsOf({ messages, calls, phase }: TurnProps, extras: Extras): ReactNode[] {
  const elements: ReactNode[] = [];
  // The messages of parallel sub-agents arrive interleaved, and are grouped by sub-agent.
  const groups = new Map<string, ReactNode[]>();
  function groupOf(id: string | undefined): ReactNode[] {
    let group = id ? groups.get(id) : elements;
    if (id && !group) {
      group = [];
      groups.set(id, group);
      elements.push(<Subagent key={`agent:${id}`} agent={extras.subagents.seen.get(id)} entries={group} />);
    }
    return group as ReactNode[];
  }
  const noticeElement = (notice: Notice) => <NoticeNote key={JSON.stringify(notice)} notice={notice} />;
  const addQuestions = (messageId: string | undefined) => {
    for (const each of extras.questions.get(messageId) ?? []) {
      elements.push(<Question key={`question:${messageId}:${each.exchange.id}:${each.exchange.question}`} {...each} />);
    }
  };
  const latestAgents = phase === 'past' ? [] : extras.subagents.latest;
  // A sub-agent that only runs others has nothing of its own to show.
  const parents = new Set(latestAgents.map(({ parentId }) => parentId));
  const working = latestAgents.filter(({ id }) => !parents.has(id));
  const byCall = grouped(working, ({ parentToolCallId }) => parentToolCallId);
  const callsByMessage = grouped(calls, ({ call }) => call.messageId);
  const lastSaid = new Map(messages.map((message) => [message.subagentRunId, message]));

  if (messages[0]?.role !== 'user') addQuestions(undefined);
  for (const message of messages) {
    const { id, role, subagentRunId } = message;
    const agentStatus = subagentRunId ? extras.subagents.seen.get(subagentRunId)?.status : 'running';
    const isStreaming = phase === 'running' && agentStatus === 'running' && lastSaid.get(subagentRunId) === message;
    const own = callsByMessage.get(id) ?? [];
    if (role !== 'tool') {
      groupOf(subagentRunId).push(
        <Entry key={id} message={message} isStreaming={isStreaming} />,
        ...own.map(callElement),
      );
    }
    for (const { call } of own) for (const agent of byCall.get(call.id) ?? []) groupOf(agent.id);
    elements.push(...(extras.notices.get(id) ?? []).map(noticeElement));
    addQuestions(id);
  }
  for (const { id } of working) groupOf(id);
  elements.push(...(callsByMessage.get('') ?? []).map(callElement));
  const turnId = messages[0]?.role === 'user' ? messages[0].id : undefined;
  return [...elements, ...(extras.turnNotices.get(turnId) ?? []).map(noticeElement)];
}

function NoticeNote({ notice }: { readonly notice: Notice }): ReactElement {
  return (
    <Note icon="info" role="note">
      {useLabels().notice(notice)}
    </Note>
  );
}

function LastTurnActions(): ReactElement {
  const { labels, actions } = useOptions();
  const { goToEnd } = useChat();
  const { regenerate, outcome } = useRunFields('regenerate', 'outcome');
  function askAgain() {
    goToEnd.current?.();
    void regenerate();
  }
  return (
    <>
      {actions.regenerate !== false && <IconButton icon="regenerate" label={labels.regenerate} onClick={askAgain} />}
      {outcome === 'cancelled' && <span className="agui-muted">{labels.stopped}</span>}
    </>
  );
}
