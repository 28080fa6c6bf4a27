import { filenameOf } from '../../shared/files.js';
import type { Attachment, Notice } from '../events/events.js';

const FILE_REASONS = {
  unreadable: 'because the model cannot read it',
  'no-room': 'because the request was too large for the model',
};

export type FileReason = keyof typeof FILE_REASONS;

export function fileLeftOut(file: Attachment, reason: FileReason, messageId: string): Notice {
  const name = filenameOf(file);
  const subject = name === undefined ? `An attached ${file.type === 'document' ? 'file' : file.type}` : `"${name}"`;
  return { code: 'attachment-left-out', message: `${subject} was left out, ${FILE_REASONS[reason]}.`, messageId };
}

const MESSAGES = {
  'message-left-out': 'This message was left out of the conversation, because the model provider refuses it.',
  'message-shortened': 'The model was given only part of this, because the whole is too long for it.',
  'history-summarised': 'The conversation up to here is too long for the model, so it now reads a summary.',
  'history-shortened': 'The conversation up to here is too long for the model, so it now reads only part of it.',
  'tools-left-out': 'Some tools could not be loaded, so the model went on without them.',
  'answer-cut-off': "The answer was cut off at the model's token limit.",
  'answer-filtered': "The answer was stopped by the provider's content filter.",
  'limit-reached': 'The agent reached a limit before it had finished. Send a message to let it go on.',
  'answer-empty': 'The model added nothing more.',
  'output-left-out': 'The model returned something that cannot be used here, and it was left out.',
};

export function notice(code: keyof typeof MESSAGES, messageId: string | undefined): Notice {
  return { code, message: MESSAGES[code], messageId };
}
