import { memo, type ReactElement } from 'react';

export interface InspectedEvent {
  /** Its place among all the events so far, from 1. */
  readonly number: number;
  readonly type: string;
  /** The field that says most about it. */
  readonly gist: string;
  readonly json: string;
}

export function Inspector({ events, onClear }: { events: readonly InspectedEvent[]; onClear(): void }): ReactElement {
  const total = events.at(-1)?.number ?? 0;
  return (
    <section className="inspector" aria-label="AG-UI events">
      <header>
        <h2>
          AG-UI events <small>{total > events.length ? `last ${events.length} of ${total}` : total}</small>
        </h2>
        <button type="button" className="button button-quiet" onClick={onClear}>
          Clear
        </button>
      </header>
      <div className="inspector-scroller">
        {total === 0 && <p>Send a message, and its events stream in here.</p>}
        <ol>
          {events.map((event) => (
            <Row key={event.number} event={event} />
          ))}
        </ol>
      </div>
    </section>
  );
}

const Row = memo(function Row({ event: { type, gist, json } }: { event: InspectedEvent }) {
  return (
    <li>
      <details>
        <summary>
          <b data-family={type.split('_')[0]}>{type}</b> {gist}
        </summary>
        <pre>{json}</pre>
      </details>
    </li>
  );
});
