import { memo, type ReactElement } from 'react';
import { Button, IconButton } from '../controls/buttons.js';
import { Icon } from '../controls/icon.js';
import { isFileRefusal } from '../memory.js';
import { useLabels } from '../options.js';
import { useRunFields } from '../use-run-fields.js';
import { Note } from './note.js';
import { Bubble } from './user-message.js';

interface EndingProps {
  /** Text is streaming into the last message, so the indicator need not pulse. */
  readonly isWriting: boolean;
}

/** What follows the last message: a progress indicator or an error, and the messages that wait for their turn. */
export const Ending = /* @__PURE__ */ memo(function Ending({ isWriting }: EndingProps): ReactElement {
  const labels = useLabels();
  const { status, stillWaiting, error, queued, retry, withdraw } = useRunFields(
    'status',
    'stillWaiting',
    'error',
    'queued',
    'retry',
    'withdraw',
  );
  return (
    <>
      {status === 'loading' && (
        <div className="agui-loading">
          <Note icon="spinner">{labels.loading}</Note>
        </div>
      )}
      {status === 'running' && (
        <p className="agui-working" data-pulsing={!isWriting || stillWaiting || undefined}>
          <span className={stillWaiting ? undefined : 'agui-unseen'}>
            {stillWaiting ? labels.stillWaiting : labels.working}
          </span>
        </p>
      )}
      {error && (
        <div className="agui-error" data-code={error.code}>
          <Icon name="alert" />
          <p role="alert">
            <bdi>{labels.error(error)}</bdi>
          </p>
          {!isFileRefusal(error) && <Button onClick={() => retry()}>{labels.retry}</Button>}
        </div>
      )}
      {queued.map((message) => (
        <div key={message.id} className="agui-user" data-queued>
          <Bubble message={message}>
            <span className="agui-muted">{labels.queued}</span>
            <IconButton icon="close" label={labels.withdraw} onClick={() => withdraw(message.id)} />
          </Bubble>
        </div>
      ))}
    </>
  );
});
