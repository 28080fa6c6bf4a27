import type { JsonObject } from '../../shared/json.js';
import type {
  Attachment,
  OpenInterrupt,
  PartStart,
  RunEvent,
  RunSettlement,
  Scoped,
  Source,
  TokenUsage,
  UserContent,
  UserMessage,
} from '../events/events.js';
import type { FailureCode } from '../failures.js';
import type { Outcome } from '../tools/outcomes.js';
import type { Answer, Command, CommandRefusal, Reply } from './command.js';

/**
 * The records in this file, with the events that they borrow, are the stored format, and every later release must read
 * them. Add optional fields freely. For a change that an older release would misread, raise the version. The writer puts a
 * `format` record ahead of what it adds to an older log.
 */
export const FORMAT_VERSION = 2;

/** The `model` of a step that came from an import. */
export const IMPORTED_MODEL = 'imported';

/** What a replay needs to recognise a step. */
export interface StepKey extends Scoped {
  /** How many like steps its scope had asked for before it. */
  readonly nth: number;
  /** How long the agent's own code had waited before it, if that was long: a replay is given as long again. */
  readonly idleMs?: number | undefined;
  /** For a sub-agent's step that returns nothing: how many records back lies the first result that it has overtaken. */
  readonly lead?: number | undefined;
}

/** A value, or the failure that a replay throws in its place. */
export interface Settled {
  readonly value?: unknown;
  readonly failure?: FailureCode;
}

export interface RedactionRules {
  readonly fields: readonly string[];
  readonly patterns: readonly (readonly [source: string, flags: string])[];
}

/** What a provider attached to a part of its answer, or finally sent in place of what it streamed. */
export interface PartDetails {
  readonly providerMetadata?: JsonObject;
  readonly input?: string;
  /** The stream ended before the call did. */
  readonly incomplete?: boolean;
}

/** Who answers a model's call, if not a tool in the host. Nobody answers an `unknown` one. */
export type Route = 'frontend' | 'provider' | 'unknown';

/** A part of a model's answer that comes whole. */
export type WholePart =
  | { readonly type: 'source'; readonly source: Source }
  | { readonly type: 'file' | 'reasoning-file'; readonly file: Attachment }
  /** What one of the provider's own tools gave. */
  | {
      readonly type: 'provider-result';
      readonly callId: string;
      readonly providerCallId: string;
      readonly name: string;
      readonly result: unknown;
      readonly isError?: boolean | undefined;
    }
  /** Something that only its provider can read, in the part's provider metadata. */
  | { readonly type: 'custom'; readonly kind: string };

/** The answer of a model call that nobody is shown. */
export interface SilentAnswer {
  readonly text: string;
  readonly toolCalls: readonly { readonly id: string; readonly name: string; readonly args: unknown }[];
  readonly sources: readonly Source[];
  readonly files: readonly Attachment[];
}

/** What the model reads in place of a tool's result. */
export type ResultForModel =
  | { readonly type: 'text' | 'error-text'; readonly value: string }
  | { readonly type: 'json' | 'error-json'; readonly value: unknown }
  | { readonly type: 'content'; readonly value: Exclude<UserContent, string> };

/** Stands in for the first messages of a conversation, where they do not fit. */
export interface Summary {
  /** How many messages it covers, and what tells them from any others. */
  readonly count: number;
  readonly key: string;
  readonly text: string;
  /** The model would not summarise some of them, or any, so it holds only a part. */
  readonly isExcerpt?: boolean | undefined;
}

interface StateSource {
  /** The call whose tool made the change. */
  readonly callId?: string;
  /** The change fills in the agent's initial state, and a `turn` record follows. */
  readonly initial?: boolean;
  /**
   * A run makes the rest of the answer again, for a regeneration or after a crash. Once the agent has repeated what came
   * before, it reads the state as of this record, and so with the person's changes.
   */
  readonly regenerates?: boolean | undefined;
  /** The tool ran again and wiped out these of its earlier changes, given by their order. The new change follows. */
  readonly withdraws?: readonly number[];
}

type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

/** Records about the log itself. A rewind does not undo them. */
export type ControlRecord =
  | { readonly type: 'format'; readonly version: number }
  | ({ readonly type: 'redaction' } & RedactionRules)
  /** A command waits in the inbox. A host may append this record without the thread's lock. */
  | { readonly type: 'command'; readonly command: Command }
  /** A command has been carried out, withdrawn or refused, whether or not it had to wait. */
  | { readonly type: 'command-end'; readonly id: string; readonly refusal?: CommandRefusal | undefined }
  /** A model has refused a request, and has taken one without `omits` and within `maxTokens`, as we estimate those. */
  | {
      readonly type: 'refusal';
      readonly model: string;
      readonly omits: readonly string[];
      readonly maxTokens?: number | undefined;
    }
  | ({ readonly type: 'summary' } & Summary)
  /** Keeps the first `to` turn records, less those at the positions in `omit`. */
  | { readonly type: 'rewind'; readonly to: number; readonly omit: readonly number[] };

export type TurnRecord =
  /** `time` is in milliseconds since 1970. */
  | { readonly type: 'run'; readonly id: string; readonly time: number; readonly frontendTools: readonly string[] }
  | { readonly type: 'end'; readonly settlement: RunSettlement }
  /** The run shows what it waits for, and stays live, because other work in it has not ended. */
  | { readonly type: 'pause'; readonly settlement: RunSettlement }
  /** Queued until the next `turn` record. */
  | ({ readonly type: 'message'; readonly context?: unknown } & UserMessage)
  | EventOf<'turn' | 'agent-end' | 'step-end' | 'part-end' | 'notice'>
  | (EventOf<'agent-start'> & StepKey & { readonly input?: string | undefined })
  | (EventOf<'step-start' | 'custom' | 'diagnostic'> & StepKey)
  /** Only a change made by an agent function has a mark. */
  | (EventOf<'state' | 'activity'> & Partial<StepKey> & StateSource)
  | ({ readonly type: 'text'; readonly id: string; readonly text: string } & StepKey)
  /** The agent has stopped at a limit. */
  | ({ readonly type: 'limit' } & StepKey)
  | ({ readonly type: 'once'; readonly name: string } & StepKey & Settled)
  | ({
      readonly type: 'model-start';
      readonly id: string;
      /** The provider and the id of the model. */
      readonly model?: string | undefined;
      /** `text` is a `run.text` that streams, with no model. */
      readonly name?: 'silent' | 'text' | undefined;
    } & StepKey)
  /** `isOutput`: the text is the JSON of a structured output, whose fields can be redacted. */
  | (PartStart & { readonly route?: Route | undefined; readonly isOutput?: boolean | undefined })
  | ({ readonly type: 'part'; readonly id: string; readonly messageId: string; readonly content: WholePart } & Scoped)
  /** What a call for a summary has used. */
  | { readonly type: 'usage'; readonly usage: TokenUsage }
  /** `text` grows until the record is written. */
  | { readonly type: 'delta'; readonly id: string; text: string }
  | {
      readonly type: 'model-end';
      readonly id: string;
      readonly finishReason: string;
      readonly failure?: FailureCode | undefined;
      readonly usage?: TokenUsage | undefined;
      readonly details?: Readonly<Record<string, PartDetails>>;
      readonly answer?: SilentAnswer | undefined;
    }
  /** A model step that never ended, and whose output no longer counts. */
  | { readonly type: 'abandon'; readonly id: string }
  | ({
      readonly type: 'call';
      readonly id: string;
      readonly name: string;
      /** Present for a call made by code. A model's call is in its parts. */
      readonly direct?: { readonly messageId: string; readonly input: unknown } | undefined;
      /** A picture of the validated arguments, if someone is shown them or the tool may need them again. */
      readonly args?: unknown;
      readonly gated?: boolean | undefined;
      /** Why the call can never run. */
      readonly refusal?: Outcome | undefined;
      readonly frontend?: boolean | undefined;
      readonly idempotent?: boolean | undefined;
      /** The page's answer is to pass through `toModelOutput`, which closing a turn does not run. */
      readonly converts?: boolean | undefined;
      /** Which source has listed its tool. */
      readonly origin?: string | undefined;
    } & StepKey)
  /** The call has other arguments from here on, and no approval: through an edit, or because its schema gives others. */
  | {
      readonly type: 'revise';
      readonly id: string;
      readonly args: unknown;
      readonly gated: boolean;
      /** Present for an edit: what the schema is now given. */
      readonly input?: unknown;
    }
  /** A question from `run.ask` has a mark. */
  | ({
      readonly type: 'interrupt';
      readonly callId?: string;
      /** The question in whose place this one is asked. */
      readonly replaces?: string | undefined;
    } & Omit<OpenInterrupt, 'call'> &
      Partial<StepKey>)
  | ({ readonly type: 'answer' } & Answer)
  /** A question's answer, once it has passed the schema. */
  | { readonly type: 'answered'; readonly id: string; readonly outcome: Outcome }
  /** After an edit, `input` is what the schema is given. Format 1 has none, and gave it `editedArgs`. */
  | { readonly type: 'approved'; readonly id: string; readonly editedArgs?: unknown; readonly input?: unknown }
  /** A tool's `execute` is about to run: in the host, or for a frontend call in a page. */
  | { readonly type: 'started'; readonly id: string }
  | ({ readonly type: 'reply' } & Reply & Scoped)
  /** `hidden`: the call was never handed over, or the page has sent this result itself. */
  | (EventOf<'result'> & { readonly hidden?: boolean | undefined; readonly forModel?: ResultForModel | undefined });

export type LogRecord = ControlRecord | TurnRecord;
export type RecordOf<Type extends LogRecord['type']> = Extract<LogRecord, { type: Type }>;
