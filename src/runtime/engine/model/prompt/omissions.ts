import type { Attachment } from '../../events/events.js';
import type { ConversationMessage } from '../conversation.js';
import type { FileReason } from '../notices.js';
import { filesOf, hasFiles } from './content.js';

/**
 * What a prompt can do without. `details` are a message's reasoning, and its provider's ids and metadata. Without its
 * `calls`, a message tells of them in words. The last two are a file, by the reason that it is left out.
 */
export type OmissionKind = 'message' | 'calls' | 'details' | FileReason;

/** Stored, as `<kind>:<index of the file>:<id of the message>`. */
export type Omission = string;

export interface PromptFile {
  readonly file: Attachment;
  readonly message: ConversationMessage;
  readonly index: number;
}

export function omission(kind: OmissionKind, { id }: ConversationMessage, index = 0): Omission {
  return `${kind}:${index}:${id}`;
}

export function fileOmission(reason: FileReason, { message, index }: PromptFile): Omission {
  return omission(reason, message, index);
}

export function messageIdOf(omitted: Omission): string {
  return omitted.split(':').slice(2).join(':');
}

/** Oldest first. */
export function filesIn(messages: readonly ConversationMessage[]): PromptFile[] {
  return messages
    .filter(hasFiles)
    .flatMap((message) => filesOf(message).map((file, index) => ({ file, message, index })));
}
