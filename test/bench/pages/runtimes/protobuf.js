import { AGUI_MEDIA_TYPE, decode as decodeEvent } from '@ag-ui/proto';
import { agent } from '../../mocks/agent.js';
import { responder } from './hosting.js';

export const respond = responder(agent, { headers: { accept: AGUI_MEDIA_TYPE } });

export function decode(bytes) {
  const events = [];
  for (let at = 0; at < bytes.length; ) {
    const end = at + 4 + new DataView(bytes.buffer).getUint32(at);
    events.push(decodeEvent(bytes.subarray(at + 4, end)));
    at = end;
  }
  return events;
}
