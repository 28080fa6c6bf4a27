import { useAgUiRun } from 'agui-local/react';
import type { ReactElement } from 'react';
import { Icon } from './icon.js';

/** What follows the last message: a sign of life, an error with its remedy, or the offer of another answer. */
export function TurnEnding({ errorHint }: { errorHint?: string | undefined }): ReactElement | null {
  const { status, error, outcome, isEmpty, retry, regenerate } = useAgUiRun(
    ({ status, error, outcome, messages, retry, regenerate }) => ({
      status,
      error,
      outcome,
      isEmpty: messages.length === 0,
      retry,
      regenerate,
    }),
  );
  if (error) {
    return (
      <div className="failure">
        <Icon name="alert" />
        <p role="alert">
          {error.message} {errorHint && <small>{errorHint}</small>} <code>{error.code}</code>
        </p>
        <button type="button" className="button" onClick={() => retry()}>
          Retry
        </button>
      </div>
    );
  }
  if (status === 'running') return <div className="turn-ending working" />;
  if (status !== 'idle' || isEmpty) return null;
  return (
    <div className="turn-ending">
      <button type="button" className="button button-quiet" onClick={() => regenerate()}>
        <Icon name="again" /> Regenerate
      </button>
      {outcome === 'cancelled' && <span>Stopped</span>}
    </div>
  );
}
