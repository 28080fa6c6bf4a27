import type { SessionStore, ThreadKey } from '../../../storage/session-store.js';
import { ThreadLog } from '../../engine/log/thread-log.js';
import type { ApprovalRequest, ApprovalVerdict } from '../../engine/tools/approval-request.js';
import { sameJson } from '../../shared/json.js';
import type { ApprovalPort } from './approval-ports.js';

export interface PendingApproval extends ApprovalRequest {
  /** Each set of arguments is a request of its own. The first has the call's id. */
  readonly id: string;
}

export interface DeferredApproval extends ApprovalPort {
  /** The calls that wait for a decision. */
  list(): Promise<PendingApproval[]>;
  /** The first decision wins: a later one, or one for a request that is not waiting, gets false. It applies at the next resume. */
  decide(id: string, decision: boolean | ApprovalVerdict): Promise<boolean>;
}

export interface DeferredApprovalOptions {
  /** For a process that decides but has no handler. A handler passes its own. */
  readonly sessions?: SessionStore;
  readonly namespace?: string;
}

const REQUEST = 'approval-request:';
const DECISION = 'approval-decision:';

/**
 * A value for `approvals` that leaves the decision to someone else, such as a manager. When the user approves a call, it is
 * stored as a request, and it stays paused until `decide` has been called and the user continues the run.
 *
 * @example
 * const approvals = deferredApproval();
 * const handler = streamHandler({ agent, threads, sessions, approvals });
 * for (const request of await approvals.list()) await approvals.decide(request.id, true);
 */
export function deferredApproval(options: DeferredApprovalOptions = {}): DeferredApproval {
  let { sessions: attached, namespace = '' } = options;

  function sessions(): SessionStore {
    if (attached) return attached;
    throw new TypeError('Pass this deferredApproval as `approvals` to a handler that has `threads` and `sessions`.');
  }

  /** Undefined if the thread is unreadable, which must not hide the others' requests. */
  async function logOf(key: ThreadKey): Promise<ThreadLog | undefined> {
    const log = new ThreadLog();
    try {
      log.load((await sessions().read(key))?.records ?? []);
      return log;
    } catch {
      return undefined;
    }
  }

  /** A request is `superseded` while its call has other arguments, and `closed` once the call has ended. */
  function statusOf(log: ThreadLog | undefined, request: ApprovalRequest): 'waiting' | 'superseded' | 'closed' {
    if (!log) return 'waiting';
    const call = log.thread.openTurn?.calls.get(request.call.id);
    if (!call || call.result) return 'closed';
    return sameJson(call.args, request.call.args) ? 'waiting' : 'superseded';
  }

  /** The id of the request for exactly these arguments. It is stored if it is new. */
  async function fileRequest(key: ThreadKey, request: ApprovalRequest): Promise<string> {
    for (let nth = 1; ; nth++) {
      const id = nth === 1 ? request.call.id : `${request.call.id}.${nth}`;
      if (await sessions().addNote(key, REQUEST + id, { ...request, id })) return id;
      const filed = (await sessions().readNote(key, REQUEST + id)) as PendingApproval | undefined;
      // Nothing can be filed for a thread that has been deleted.
      if (!filed || sameJson(filed.call.args, request.call.args)) return id;
    }
  }

  return {
    attach(store, name) {
      if (attached && (attached !== store || namespace !== name)) {
        throw new TypeError('This deferredApproval serves other `sessions` or another `namespace`. Make one for each.');
      }
      attached = store;
      namespace = name;
    },

    async review(request) {
      const key = { namespace, principal: request.principal, threadId: request.threadId };
      const id = await fileRequest(key, request);
      return ((await sessions().readNote(key, DECISION + id)) as ApprovalVerdict | undefined) ?? 'defer';
    },

    async list() {
      const notes = await sessions().listNotes(namespace, 'approval-');
      const names = new Set(notes.map(({ name }) => name));
      const pending: PendingApproval[] = [];
      let last: { key: ThreadKey; log: ThreadLog | undefined } | undefined;
      for (const { key, name, value } of notes) {
        const request = value as PendingApproval;
        if (!name.startsWith(REQUEST) || names.has(DECISION + request.id)) continue;
        if (!last || !sameJson(last.key, key)) last = { key, log: await logOf(key) };
        const status = statusOf(last.log, request);
        if (status === 'waiting') pending.push(request);
        // The person has withdrawn it. Noting that saves reading its thread again.
        if (status === 'closed') await sessions().addNote(key, DECISION + request.id, { approved: false });
      }
      return pending;
    },

    async decide(id, decision) {
      const verdict = typeof decision === 'object' ? decision : { approved: decision };
      if (typeof verdict?.approved !== 'boolean') throw new TypeError('A decision is true, false or { approved }.');
      const request = (await sessions().listNotes(namespace, REQUEST + id)).find(({ name }) => name === REQUEST + id);
      if (!request || statusOf(await logOf(request.key), request.value as PendingApproval) !== 'waiting') return false;
      return sessions().addNote(request.key, DECISION + id, verdict);
    },
  };
}
