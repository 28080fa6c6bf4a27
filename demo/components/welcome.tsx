import { useAgUiRun } from 'agui-local/react';
import type { ReactElement } from 'react';

export interface Suggestion {
  readonly prompt: string;
  /** What the prompt brings on. */
  readonly shows: string;
}

const SUGGESTIONS: readonly Suggestion[] = [
  { prompt: 'Please refund order o-7', shows: 'Pauses for your approval' },
  { prompt: 'Move the delivery of order o-5', shows: 'Opens a date picker' },
  { prompt: 'Why is order o-4 late?', shows: 'Runs three sub-agents at once' },
  { prompt: 'Show me all the orders', shows: 'Calls a tool' },
];

export function Welcome({ suggestions = SUGGESTIONS }: { suggestions?: readonly Suggestion[] }): ReactElement {
  const send = useAgUiRun((run) => run.send);
  return (
    <div className="welcome">
      <h2>What can we sort out?</h2>
      <p>Ask about an order. Leave half-way through if you like: the agent carries on from where you were.</p>
      <ul aria-label="Suggested prompts">
        {suggestions.map(({ prompt, shows }) => (
          <li key={prompt}>
            <button type="button" onClick={() => send(prompt)}>
              {prompt} <small>{shows}</small>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
