import { useEffect, useRef } from 'react';
import type { ThreadError } from '../../../client.js';
import { useInterrupt } from '../../index.js';
import { answerFormOf, isApproval, typedAnswer } from '../cards/interrupts.js';
import { useChat } from '../chat-context.js';
import { useRunFields } from '../use-run-fields.js';

/** The client has refused a message's files without sending it, and has dropped the message. */
export const isFileRefusal = (error: ThreadError | undefined): boolean =>
  Boolean(error?.code.startsWith('ERR_ATTACHMENT_')) && error?.status === undefined;

/** Sends the draft. If one question is open and the draft is an answer to it, the draft answers it instead. */
export function useSend(): { readonly sendDraft: () => void; readonly isAnswering: boolean } {
  const { memory, goToEnd } = useChat();
  const { send, error } = useRunFields('send', 'error');
  const [only, another] = useInterrupt().interrupts.filter(({ pending }) => !pending);
  const question = only && !another && !isApproval(only) && !only.toolCall ? only : undefined;
  const form = question && answerFormOf(question);
  const withFiles = useRef<{ readonly draft: string; readonly files: readonly File[] }>(undefined);

  // A dropped message goes back into the composer, so that its text is not lost.
  useEffect(() => {
    const refused = withFiles.current;
    if (!refused || !isFileRefusal(error)) return;
    withFiles.current = undefined;
    memory.putBack(refused.draft, refused.files);
  }, [error, memory]);

  function sendDraft() {
    const { draft, files } = memory.kept;
    const text = draft.trim();
    if (!text && files.length === 0) return;
    memory.update({ draft: '', files: [] });
    goToEnd.current?.();
    if (files.length > 0) {
      withFiles.current = { draft, files };
      return void send(text, { attachments: files });
    }
    const answer = form && typedAnswer(form, text);
    void (answer ? question.answer(answer.value) : send(text));
  }
  return { sendDraft, isAnswering: form?.kind === 'text' && typedAnswer(form, '') !== undefined };
}
