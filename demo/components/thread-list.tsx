import { newThreadId } from 'agui-local/client';
import { useAgUiRun, useThreads } from 'agui-local/react';
import { type ReactElement, useRef, useState } from 'react';
import { Icon } from './icon.js';

export function ThreadList({ onOpen }: { onOpen(threadId: string): void }): ReactElement {
  const { threads, status, error, remove } = useThreads();
  const current = useAgUiRun((run) => run.threadId);
  const [refusal, setRefusal] = useState<Error>();
  const newButton = useRef<HTMLButtonElement>(null);
  const problem = refusal ?? error;

  function discard(threadId: string) {
    newButton.current?.focus();
    remove(threadId).then(() => setRefusal(undefined), setRefusal);
  }

  return (
    <nav className="threads" aria-label="Conversations">
      <button type="button" className="button" ref={newButton} onClick={() => onOpen(newThreadId())}>
        <Icon name="plus" /> New conversation
      </button>
      {problem && (
        <p className="field-error" role="alert">
          {problem.message}
        </p>
      )}
      {status === 'idle' && threads.length === 0 && <p className="threads-empty">Your conversations are kept here.</p>}
      <ul>
        {threads.map(({ threadId, title }) => (
          <li key={threadId}>
            <button type="button" aria-current={threadId === current} title={title} onClick={() => onOpen(threadId)}>
              {title}
            </button>
            <button
              type="button"
              className="button button-quiet button-icon"
              aria-label={`Delete “${title}”`}
              onClick={() => discard(threadId)}
            >
              <Icon name="trash" />
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}
