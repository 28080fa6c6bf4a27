import type { InterruptHandle } from 'agui-local/react';
import type { ReactElement } from 'react';
import { AnswerForm } from './answer-form.js';
import { PromptCard } from './prompt-card.js';

interface Choice {
  readonly const?: string;
  readonly title?: string;
}

/** A question from `ask`: buttons if its schema lists the answers, and otherwise a text field. */
export function QuestionCard({ interrupt, isNext }: { interrupt: InterruptHandle; isNext: boolean }): ReactElement {
  const choices = ((interrupt.responseSchema?.anyOf ?? []) as Choice[]).filter((choice) => choice.const);
  return (
    <PromptCard kind="Question" title={interrupt.message ?? 'The agent needs an answer.'} isNext={isNext}>
      {choices.length > 0 ? (
        <fieldset className="choices" disabled={interrupt.pending}>
          {choices.map(({ const: value, title }) => (
            <button key={value} type="button" className="button" onClick={() => interrupt.answer(value)}>
              <code>{value}</code> {title}
            </button>
          ))}
        </fieldset>
      ) : (
        <AnswerForm onAnswer={interrupt.answer} disabled={interrupt.pending}>
          <label className="field">
            Your answer
            <input name="answer" autoComplete="off" />
          </label>
          <button type="submit" className="button button-primary">
            Answer
          </button>
        </AnswerForm>
      )}
    </PromptCard>
  );
}
