import { memo } from 'react';
import { describeRawArgs, describeState } from '../mocks/workload.js';

const Row = memo(({ message, textOf }) => <div className={message.role}>{textOf(message)}</div>);

/** The list that every contender renders. Rows are memoised on the identity of their messages. */
export function Thread({ messages, textOf, state }) {
  return (
    <>
      <p id="state">{describeState(state)}</p>
      <div id="list">
        {messages.map((message) => (
          <Row key={message.id} message={message} textOf={textOf} />
        ))}
      </div>
    </>
  );
}

export const agUiText = ({ toolCalls, content }) =>
  toolCalls?.length ? describeRawArgs(toolCalls[0].function.arguments) : content;

export const rowCount = () => document.getElementById('list')?.childElementCount;
export const shownState = () => document.getElementById('state').textContent;

export function shownAnswer() {
  const row = document.getElementById('list')?.lastChild;
  return (row?.className === 'assistant' && row.firstChild?.data) || '';
}

/** The time of the first commit after which `isDone` holds. */
export function commitWhen(isDone) {
  return new Promise((resolve) => {
    window.onCommit = () => {
      if (!isDone()) return;
      window.onCommit = undefined;
      resolve(performance.now());
    };
  });
}
