import type { ReactElement } from 'react';

/** Named values, side by side. */
export function Facts({ of }: { of: Readonly<Record<string, string>> }): ReactElement {
  return (
    <dl className="facts">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
