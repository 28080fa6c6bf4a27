// Drives a finished chat as a person does, and checks that they could read the whole of its last message.
import { App, format, styles } from 'bench:contender';
import { createRoot } from 'react-dom/client';
import { answerOf, historyOf, LAST_WORD } from '../mocks/markdown.js';
import { sleep } from '../mocks/pacing.js';

const root = document.getElementById('root');
const encoder = new TextEncoder();
let history, expected;

document.head.append(Object.assign(document.createElement('style'), { textContent: styles }));
document.body.style.margin = 0;
root.style.height = '100vh';

/** It reads from the end, so that it costs the same in any thread. */
function isInView(word) {
  const walker = document.createTreeWalker(root.querySelector('[role=log]') ?? root, NodeFilter.SHOW_TEXT);
  let node = walker.lastChild();
  for (let left = 300; node && left > 0 && !node.data.includes(word); left--) node = walker.previousNode();
  if (!node?.data.includes(word)) return false;
  const { left, bottom } = node.parentElement.getBoundingClientRect();
  return node.parentElement.contains(document.elementFromPoint(left + 8, bottom - 8));
}

/** Resolves once the first frame in which `holds` is true has been painted. */
async function until(holds) {
  do await new Promise(requestAnimationFrame);
  while (!holds());
  await sleep(0);
}

/** Resolves when the last token has been sent. Those that fall due while the page is busy come together. */
function serve(text, msPerToken) {
  const { head, frame, tail } = format('text', {});
  const frames = text.match(/.{1,4}/gs).map(frame);
  return new Promise((resolve) => {
    globalThis.fetch = async (_url, { body }) => {
      const { threadId, runId } = JSON.parse(body);
      function start(controller) {
        const send = (text) => controller.enqueue(encoder.encode(text));
        const began = performance.now();
        let sent = 0;
        send(head({ threadId, runId }));
        const timer = setInterval(() => {
          const due = Math.round((performance.now() - began) / msPerToken);
          if (due > sent) send(frames.slice(sent, due).join(''));
          sent = due;
          if (sent < frames.length) return;
          clearInterval(timer);
          send(tail({ threadId, runId }));
          controller.close();
          resolve();
        }, msPerToken);
      }
      return new Response(new ReadableStream({ start }), { headers: { 'content-type': 'text/event-stream' } });
    };
  });
}

window.bench = {
  prepare(length) {
    const messages = historyOf(length);
    expected = messages.at(-1);
    // As from a server: flat strings, and without the lists of words.
    history = JSON.parse(JSON.stringify(messages, ['id', 'role', 'content']));
  },

  async open() {
    const began = performance.now();
    createRoot(root).render(<App history={history} />);
    await until(() => (history.length > 0 ? isInView(LAST_WORD.history) : root.querySelector('textarea')));
    return performance.now() - began;
  },

  async search() {
    dispatchEvent(new KeyboardEvent('keydown', { key: 'f', ctrlKey: true }));
    await until(() => isInView(LAST_WORD.history));
  },

  async stream(length, msPerToken) {
    expected = answerOf(length);
    const served = serve(expected.content, msPerToken);
    const input = root.querySelector('textarea');
    input.focus();
    document.execCommand('insertText', false, 'Explain it');
    await until(() => true);
    input.form.requestSubmit();
    await served;
    await until(() => isInView(LAST_WORD.answer));
  },

  check() {
    const { words, content } = expected;
    const all = root.querySelector('[role=log]').textContent;
    let at = Math.max(0, all.lastIndexOf(words.at(-1)) - content.length);
    for (const word of words) {
      at = all.indexOf(word, at) + word.length;
      if (at < word.length) throw new Error(`The last message lacks "${word}".`);
    }
    if (!isInView(words.at(-1))) throw new Error('The end of the last message is out of view.');
    return root.querySelectorAll('*').length;
  },
};
