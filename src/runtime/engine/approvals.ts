import type { MaybePromise } from './definitions.js';
import type { JsonObject } from './json.js';

/** A person has answered `approved: true`. That only asks: the port decides. */
export interface ApprovalRequest {
  readonly principal: string;
  readonly threadId: string;
  readonly call: { readonly id: string; readonly name: string; readonly args: unknown };
  /** The person's answer. Its `editedArgs` apply only if the decision repeats them. */
  readonly payload: JsonObject & { readonly editedArgs?: unknown };
}

export interface ApprovalVerdict {
  readonly approved: boolean;
  /** The whole arguments to run with. They may differ from the call's only in the tool's `editable` fields. */
  readonly editedArgs?: unknown;
  readonly reason?: string;
}

/** `true` approves the call's own arguments; `'defer'` keeps the call paused. */
export type ApprovalDecision = boolean | 'defer' | ApprovalVerdict;

export type DecideApproval = (request: ApprovalRequest) => MaybePromise<ApprovalDecision>;
