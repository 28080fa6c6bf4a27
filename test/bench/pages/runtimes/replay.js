import { localThreads, streamHandler } from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import { record, replay } from 'agui-local/testing';
import { agent } from '../../mocks/agent.js';
import { post, runInput } from './hosting.js';

const handler = streamHandler({ agent, threads: localThreads(), sessions: memorySessions() });
let replaying;

export async function prepare(work) {
  const recorder = record(handler);
  await (await recorder.fetch(post(runInput(work)))).text();
  replaying = replay(recorder.recording, { pace: 'instant' });
}

export const respond = (work) => replaying(post(runInput(work)));
