import { type AgUiRun, useAgUiRun } from '../index.js';

/** These fields of the run. The component renders only when one of them changes. */
export function useRunFields<Name extends keyof AgUiRun>(...names: Name[]): Pick<AgUiRun, Name> {
  return useAgUiRun((run) => Object.fromEntries(names.map((name) => [name, run[name]])) as Pick<AgUiRun, Name>);
}
