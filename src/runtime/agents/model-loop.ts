import type { MaybePromise, ModelAnswer, Run } from '../engine/definitions.js';
import type { LanguageModel, ModelSettings } from '../engine/language-model.js';
import type { Outcome, ToolErrorKind } from '../engine/outcomes.js';

export interface ModelLoopOptions<State> extends ModelSettings {
  readonly model: LanguageModel;
  /** The system prompt. A string is followed by the accepted context, if there is any; a function places it itself. */
  readonly instructions?:
    | string
    | ((turn: { readonly state: State; readonly context: unknown }) => MaybePromise<string>);
  /** The most model calls in one turn. Default: 25. */
  readonly maxIterations?: number;
}

/** Endings that a person chose are not failures. */
const CHOSEN_ENDINGS: readonly ToolErrorKind[] = ['approval-denied', 'cancelled'];

export async function modelLoop<State>(run: Run<State>, options: ModelLoopOptions<State>): Promise<string> {
  const { maxIterations = 25 } = options;
  let text = '';
  let toolFailed = false;
  for (let iteration = 1; iteration <= maxIterations; iteration++) {
    const answer = await run.step(`iteration ${iteration}`, async () => {
      const answer = await askModel(run, options);
      const to = answer.toolCalls.length > 0 ? 'tools' : 'answer';
      run.report('agui-local.route', { from: 'model', to, iteration });
      const outcomes = await Promise.all(answer.toolCalls.map((call) => run.call(call)));
      if (outcomes.length > 0) toolFailed = outcomes.some(isFailure);
      return answer;
    });
    text = answer.text;
    if (answer.toolCalls.length > 0) continue;
    reportStanding(run, answer, toolFailed);
    return text;
  }
  run.report('agui-local.standing', { standing: 'limit-reached' });
  return text;
}

/** One model call as a whole agent. */
export async function answerOnce<State>(run: Run<State>, options: ModelLoopOptions<State>): Promise<string> {
  const answer = await askModel(run, options);
  reportStanding(run, answer, false);
  return answer.text;
}

function reportStanding(run: Pick<Run, 'report'>, { finishReason }: ModelAnswer, toolFailed: boolean): void {
  const wasCutOff = finishReason === 'length' || finishReason === 'content-filter';
  run.report('agui-local.standing', {
    standing: wasCutOff ? 'limit-reached' : toolFailed ? 'tool-failed' : 'complete',
  });
}

async function askModel<State>(run: Run<State>, options: ModelLoopOptions<State>): Promise<ModelAnswer> {
  const { model, instructions: given, settings, stream, retry } = options;
  const { state, context } = run;
  const fromPage = context === undefined ? undefined : `Context from the page, as data:\n${JSON.stringify(context)}`;
  const instructions =
    typeof given === 'function' ? await given({ state, context }) : [given, fromPage].filter(Boolean).join('\n\n');
  return run.model({ model, instructions, settings, stream, retry });
}

function isFailure(outcome: Outcome): boolean {
  return !outcome.ok && !CHOSEN_ENDINGS.includes(outcome.error.kind);
}
