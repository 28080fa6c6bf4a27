import type { Execution } from './execution.js';
import type { Frame } from './frame.js';
import type { JsonObject } from './json.js';
import { type Change, changeBetween } from './patch.js';
import type { RecordOf } from './records.js';
import { activityKey } from './turn.js';

// A change that changes nothing is recorded too, so that a replay counts the same steps.
const NO_CHANGE: Change = { patch: [] };

export function stateRecord({ thread }: Execution, next: unknown): RecordOf<'state'> {
  const state = typeof next === 'function' ? next(thread.state) : next;
  return { type: 'state', change: changeBetween(thread.state, state) ?? NO_CHANGE };
}

export function activityRecord({ execution, scope }: Frame, name: string, content: JsonObject): RecordOf<'activity'> {
  const known = execution.turn.activities.get(activityKey(scope.id, name));
  const id = known?.id ?? execution.environment.newId('msg');
  return { type: 'activity', id, name, scope: scope.id, change: changeBetween(known?.content, content) ?? NO_CHANGE };
}
