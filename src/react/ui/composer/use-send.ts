import { useInterrupt } from '../../index.js';
import { answerFormOf, isApproval, typedAnswer } from '../cards/interrupts.js';
import { useChat } from '../chat-context.js';
import { useRunFields } from '../use-run-fields.js';

/** Sends the draft. If one question is open and the draft is an answer to it, the draft answers it instead. */
export function useSend(): { readonly sendDraft: () => void; readonly isAnswering: boolean } {
  const { memory, goToEnd } = useChat();
  const { send } = useRunFields('send');
  const [only, another] = useInterrupt().interrupts.filter(({ pending }) => !pending);
  const question = only && !another && !isApproval(only) && !only.toolCall ? only : undefined;
  const form = question && answerFormOf(question);

  function sendDraft() {
    const { draft, files } = memory.kept;
    const text = draft.trim();
    if (!text && files.length === 0) return;
    memory.clearForSending();
    goToEnd.current?.();
    if (files.length > 0) return void send(text, { attachments: files });
    const answer = form && typedAnswer(form, text);
    void (answer ? question.answer(answer.value) : send(text));
  }
  return { sendDraft, isAnswering: form?.kind === 'text' && typedAnswer(form, '') !== undefined };
}
