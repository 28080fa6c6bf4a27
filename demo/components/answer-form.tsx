import type { ReactElement, ReactNode } from 'react';

interface AnswerFormProps {
  /** Gets the value of the field named `answer`. */
  onAnswer(value: string): unknown;
  readonly disabled?: boolean;
  readonly children: ReactNode;
}

/** Each answer has a form of its own, so that Enter in a field gives the answer beside it. */
export function AnswerForm({ onAnswer, disabled, children }: AnswerFormProps): ReactElement {
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer(String(new FormData(event.currentTarget).get('answer') ?? '').trim());
      }}
    >
      <fieldset className="answer-row" disabled={disabled}>
        {children}
      </fieldset>
    </form>
  );
}
