import { RunFailure } from '../../engine/failures.js';
import { ModelError } from '../../engine/model/provider-faults.js';
import { isObject, toJson } from '../../shared/json.js';
import { assertCallFits } from './call-checks.js';
import { matcherOf } from './matching.js';
import type { AnswerFields, ScriptContext, ScriptedModelOptions, ScriptMessage, ScriptStep } from './script.js';
import { callsOf, checkedAnswer, FALLBACK, placeOf } from './script-checks.js';
import type { ScriptTurn } from './turn.js';

const NO_RULE = 'This is a scripted model, and it has no answer for that.';

interface Chosen {
  readonly step: ScriptStep;
  readonly place: string;
  readonly match: readonly string[];
}

/** Works out from the turn alone which rule applies and how far it has got, so a restart changes nothing. */
export async function nextAnswer(
  script: ScriptedModelOptions,
  turn: ScriptTurn,
  signal: AbortSignal,
): Promise<AnswerFields> {
  const { step, place, match } = choose(script, turn);
  const { input, last } = turn;
  const isComputed = typeof step === 'function';
  let given: unknown = step;
  try {
    const known = {
      input,
      match,
      last,
      signal,
      get results() {
        return turn.results();
      },
    };
    const context = withHosted(known, turn, ['attachments', 'state', 'context', 'earlier']) as ScriptContext;
    if (isComputed) given = await step(context);
  } catch (error) {
    // A step may throw as a provider does, to show how the app takes that.
    if (signal.aborted || (isObject(error) && 'statusCode' in error)) throw error;
    throw failure(`${place} threw: ${messageOf(error)}`, error);
  }
  try {
    const answer = checkedAnswer(given, place);
    for (const call of callsOf(answer)) await assertCallFits(call, turn, place, isComputed);
    return { ...answer, output: toJson(answer.output) };
  } catch (error) {
    const message = messageOf(error);
    throw failure(message.startsWith(place) ? message : `${place} gave a value that is not JSON: ${message}`, error);
  }
}

function choose({ rules = [], fallback = NO_RULE }: ScriptedModelOptions, turn: ScriptTurn): Chosen {
  const matchOf = matcherOf(turn.input, withHosted({}, turn, ['attachments', 'context']) as ScriptMessage);
  for (const [index, rule] of rules.entries()) {
    try {
      const match = matchOf(rule.when);
      if (match) return { step: rule.steps[turn.rounds] ?? '', place: placeOf(rule, index, turn.rounds), match };
    } catch (error) {
      throw failure(`${placeOf(rule, index)} could not be matched: ${messageOf(error)}`, error);
    }
  }
  return { step: turn.hasCalled ? '' : fallback, place: FALLBACK, match: [] };
}

/** Without a host, reading one of these throws: undefined would look like an empty state, or a message with no files. */
function withHosted(
  fields: object,
  { hosted }: ScriptTurn,
  keys: readonly (keyof NonNullable<ScriptTurn['hosted']>)[],
): object {
  for (const key of keys) {
    const get = () => {
      if (hosted) return hosted[key];
      throw new TypeError(
        `\`${key}\` comes from an agui-local agent. Run the model in one, and have each middleware pass on ` +
          'the `abortSignal` that it was given.',
      );
    };
    Object.defineProperty(fields, key, { get, enumerable: hosted !== undefined });
  }
  return fields;
}

/** The engine takes any other error for a provider's refusal, and would ask again with parts of the thread left out. */
function failure(message: string, cause: unknown): ModelError {
  const code = cause instanceof RunFailure ? cause.code : 'ERR_SCRIPT_FAILED';
  return Object.assign(new ModelError(message, 'other', code), { cause });
}

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
