import type { ReactElement } from 'react';

const PATHS = {
  alert: 'M8 4.75v3.75M8 11.2v.05M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0',
  again: 'M2.5 8a5.5 5.5 0 1 0 1.7-3.97L2.5 5.7M2.5 2.5v3.2h3.2',
  check: 'm3.25 8.5 3 3 6.5-7',
  close: 'm4 4 8 8M12 4l-8 8',
  code: 'M5.25 4.5 1.75 8l3.5 3.5M10.75 4.5l3.5 3.5-3.5 3.5',
  parcel: 'M8 1.75 13.75 4.75v6.5L8 14.25l-5.75-3v-6.5zM2.25 4.75 8 7.75l5.75-3M8 7.75v6.5',
  pause: 'M6 4.25v7.5M10 4.25v7.5',
  plus: 'M8 3v10M3 8h10',
  send: 'M8 13V3M3.75 7.25 8 3l4.25 4.25',
  sliders: 'M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3.25v3.5M5.5 9.25v3.5',
  spinner: 'M13.25 8A5.25 5.25 0 1 1 8 2.75',
  stop: 'M4.25 4.25h7.5v7.5h-7.5z',
  trash: 'M2.75 4.5h10.5M6.25 4.5v-2h3.5v2M4.25 4.5l.5 9h6.5l.5-9',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactElement {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
