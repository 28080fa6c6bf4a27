import { type FormEvent, type ReactElement, type ReactNode, useRef, useState } from 'react';
import type { Message, ToolCallView } from '../../../client.js';
import { type AgUiRun, useAgUiRun } from '../../index.js';
import { useChat } from '../chat-context.js';
import { Button, CopyButton, IconButton } from '../controls/buttons.js';
import { useBeforePaint } from '../controls/effects.js';
import { GrowingTextArea } from '../controls/growing-text-area.js';
import { useLabels, useOptions } from '../options.js';
import type { MessageProps } from '../renderers.js';
import { attachmentsOf, textOf } from '../text.js';
import { useRunFields } from '../use-run-fields.js';
import { Attachments } from './attachment.js';
import { Note } from './note.js';

/** What the person wrote and attached, with `children` as the buttons beside it. */
export function Bubble({ message, children }: MessageProps & { readonly children: ReactNode }): ReactElement {
  const text = textOf(message);
  return (
    <>
      <span className="agui-unseen">{useLabels().you}: </span>
      <Attachments parts={attachmentsOf(message)} />
      <div className="agui-said">
        {text && (
          <p className="agui-bubble agui-plain" dir="auto">
            {text}
          </p>
        )}
        <div className="agui-actions">{children}</div>
      </div>
    </>
  );
}

/** Shows a user message and its attachments, with buttons to copy and edit it. */
export function UserMessage({ message }: MessageProps): ReactElement {
  const { labels, actions } = useOptions();
  const [phase, setPhase] = useState<'shown' | 'editing' | 'cancelled'>('shown');
  const frame = useRef<HTMLDivElement>(null);
  useBeforePaint(() => {
    if (phase === 'cancelled') frame.current?.querySelector<HTMLElement>('[data-action=edit]')?.focus();
  }, [phase]);

  const text = textOf(message);
  return (
    <div ref={frame} className="agui-user">
      {phase === 'editing' ? (
        <Editor message={message} onClose={setPhase} />
      ) : (
        <Bubble message={message}>
          {actions.copy !== false && text && <CopyButton text={text} label={labels.copy} />}
          {actions.edit !== false && (
            <IconButton icon="edit" label={labels.edit} data-action="edit" onClick={() => setPhase('editing')} />
          )}
        </Bubble>
      )}
    </div>
  );
}

const NOTHING_RAN = ['approval-denied', 'approval-expired', 'cancelled', 'invalid-arguments', 'unknown-tool'];

const mayHaveRun = ({ status, error }: ToolCallView) =>
  error ? !NOTHING_RAN.includes(error.kind) : status !== 'streaming' && status !== 'waiting';

/** The tools that have run in the turns which an edit of this message would replace. */
function toolsRunSince({ id }: Message, { messages, toolCalls }: AgUiRun): string[] {
  const replaced = new Set(messages.slice(messages.findLastIndex((each) => each.id === id)).map((each) => each.id));
  return [
    ...new Set(toolCalls.filter((call) => replaced.has(call.messageId) && mayHaveRun(call)).map(({ name }) => name)),
  ];
}

interface EditorProps extends MessageProps {
  readonly onClose: (phase: 'shown' | 'cancelled') => void;
}

function focusAtEnd(input: HTMLTextAreaElement | null): void {
  input?.focus();
  input?.setSelectionRange(input.value.length, input.value.length);
}

function Editor({ message, onClose }: EditorProps): ReactElement {
  const labels = useLabels();
  const { memory, goToEnd } = useChat();
  const [text, setText] = useState(textOf(message));
  const { edit } = useRunFields('edit');
  const tools = useAgUiRun((run) => toolsRunSince(message, run));
  async function submit(event: FormEvent) {
    event.preventDefault();
    if (!text.trim()) return;
    onClose('shown');
    goToEnd.current?.();
    await edit(message.id, text.trim());
    // The old message is back if the edit was refused.
    const { messages, error } = memory.thread.getSnapshot();
    if (error && messages.some(({ id }) => id === message.id)) memory.putBack(text);
  }
  return (
    <form className="agui-editor" onSubmit={submit}>
      <Attachments parts={attachmentsOf(message)} />
      <GrowingTextArea
        inputRef={focusAtEnd}
        aria-label={labels.editMessage}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={({ key }) => key === 'Escape' && onClose('cancelled')}
      />
      {tools.length > 0 && (
        <Note icon="alert" role="alert">
          {labels.editWarning(tools.map((name) => labels.toolName(name)))}
        </Note>
      )}
      <div className="agui-buttons">
        <Button onClick={() => onClose('cancelled')}>{labels.cancel}</Button>
        <Button type="submit" variant="primary" disabled={!text.trim()}>
          {labels.saveEdit}
        </Button>
      </div>
    </form>
  );
}
