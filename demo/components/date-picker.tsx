import { useFrontendTool } from 'agui-local/react';
import { type ReactElement, useState } from 'react';
import { addDays, dayName } from '../agent/format.js';
import type { PickDate } from '../agent/index.js';
import { PromptCard } from './prompt-card.js';

const DAYS_ON_OFFER = 14;

/** Offers the agent `pick_date` for as long as it is mounted, and shows a picker for each call. */
export function DatePickers(): ReactElement[] {
  const { calls, respond } = useFrontendTool<PickDate>('pick_date');
  return calls.map((call, index) => (
    <PromptCard
      key={call.id}
      kind="Your choice"
      title={`Pick a day for order ${call.args.orderId}`}
      isNext={index === 0}
    >
      <DayForm earliest={call.args.earliest} onPick={(date) => respond(call, { date })} />
    </PromptCard>
  ));
}

function DayForm({ earliest, onPick }: { earliest: string; onPick(date: string | null): void }): ReactElement {
  const [chosen, choose] = useState(earliest);
  const days = Array.from({ length: DAYS_ON_OFFER }, (_, offset) => addDays(earliest, offset));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onPick(chosen);
      }}
    >
      <fieldset className="days">
        <legend className="unseen">Delivery day</legend>
        {days.map((day) => (
          <label key={day}>
            <input
              type="radio"
              name="day"
              aria-label={dayName(day)}
              checked={day === chosen}
              onChange={() => choose(day)}
            />
            <small>{dayName(day, { weekday: 'short' })}</small>
            {dayName(day, { day: 'numeric' })}
          </label>
        ))}
      </fieldset>
      <div className="actions">
        <span className="actions-note">{dayName(chosen)}</span>
        <button type="submit" className="button button-primary">
          Confirm date
        </button>
        <button type="button" className="button" onClick={() => onPick(null)}>
          Keep as it is
        </button>
      </div>
    </form>
  );
}
