import { type AgUiRun, useAgUiRun } from 'agui-local/react';
import type { ReactElement } from 'react';
import { textOf } from './text.js';

/** Tells a screen reader when a run starts, and what was said once it rests: twice a run, never once a token. */
export function Announcer(): ReactElement {
  return (
    <p className="unseen" role="status" aria-label="Agent">
      {useAgUiRun(newsOf)}
    </p>
  );
}

function newsOf({ status, outcome, messages }: AgUiRun): string {
  if (status === 'running') return 'The agent is working.';
  if (status === 'loading' || status === 'error') return '';
  if (outcome === 'cancelled') return 'The answer was stopped.';
  const said = messages.findLast(({ role, subagentRunId }) => role === 'assistant' && !subagentRunId);
  return `${said ? textOf(said) : ''}${status === 'waiting' ? ' The agent is waiting for you.' : ''}`;
}
