import { useAgUiRun } from 'agui-local/react';
import { type ReactElement, type Ref, type SyntheticEvent, useState } from 'react';
import { Icon } from './icon.js';

export function Composer({ inputRef }: { inputRef?: Ref<HTMLTextAreaElement> }): ReactElement {
  const { isRunning, send, stop } = useAgUiRun(({ status, send, stop }) => ({
    isRunning: status === 'running',
    send,
    stop,
  }));
  const [draft, setDraft] = useState('');
  const text = draft.trim();

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!text) return;
    void send(text);
    setDraft('');
  }

  return (
    <form className="composer" onSubmit={submit}>
      <textarea
        ref={inputRef}
        aria-label="Message"
        placeholder="Ask about an order"
        rows={1}
        enterKeyHint="send"
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
        }}
      />
      {isRunning && (
        <button type="button" className="button" onClick={() => stop()}>
          <Icon name="stop" /> Stop
        </button>
      )}
      <button type="submit" className="button button-primary button-icon" aria-label="Send" disabled={!text}>
        <Icon name="send" />
      </button>
    </form>
  );
}
