import { reject } from './protocol-error.js';

/** In characters. One frame may hold a whole thread with its attachments. */
const MAX_FRAME_LENGTH = 2 ** 28;

/**
 * Takes SSE text cut anywhere, and hands over the data of each frame, with any white space around it.
 * AG-UI uses no other SSE field, and a general parser would be a tenth of the page's bundle.
 */
export function splitFrames(onData: (data: string) => void): (text: string) => void {
  let unfinishedLine = '';
  let data = '';
  let afterCarriageReturn = false;
  return (text) => {
    if (!text) return;
    const lines = text.split(/\r\n?|\n/);
    if (afterCarriageReturn && text[0] === '\n') lines.shift();
    afterCarriageReturn = text.endsWith('\r');
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop() as string;
    for (const line of lines) {
      if (line.startsWith('data:')) data += (data && '\n') + line.slice(5);
      else if (data && !line) {
        onData(data);
        data = '';
      }
    }
    if (data.length + unfinishedLine.length > MAX_FRAME_LENGTH) reject('an event is over 256 MB');
  };
}
