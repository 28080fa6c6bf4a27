// A contender exports `App({ history, api })`, which sets `api.send`, and a `format` if the mock server is to answer it.
import * as contender from 'bench:contender';
import { createRoot } from 'react-dom/client';
import { sleep } from '../mocks/pacing.js';
import { mockServer } from '../mocks/server.js';
import { contentOf, historyOf } from '../mocks/workload.js';
import { commitWhen, rowCount, shownAnswer, shownState } from './view.jsx';

const { App, format } = { ...contender };
let root;
let prepared;

async function prepare(work) {
  const history = historyOf(work.history);
  const api = {};
  const content = contentOf(work);
  prepared = { work, api, expected: content.expected, server: format && mockServer(format, work) };
  root?.unmount();
  root = createRoot(document.getElementById('root'));
  root.render(<App history={history} api={api} content={content} />);
  while (!api.send || rowCount() !== history.length) await sleep(10);
  await new Promise(requestAnimationFrame);
  await sleep(100);
}

/** Ends at the commit that puts exactly the expected text in the DOM. */
async function run() {
  const { work, api, expected, server } = prepared;
  const isPatches = work.kind === 'patches';
  const rows = (work.history ?? 0) + 2;
  const rendersBefore = window.renders;
  let firstShownAt;
  const finishing = commitWhen(() => {
    const shown = isPatches ? shownState() : rowCount() >= rows && shownAnswer();
    if (shown) firstShownAt ??= performance.now();
    return shown === expected;
  });
  const start = performance.now();
  Promise.resolve(api.send(JSON.stringify(work))).catch(reportError);
  const ms = (await finishing) - start;
  const renders = window.renders - rendersBefore;
  await new Promise(requestAnimationFrame);
  return {
    ms,
    renders,
    ...(work.kind === 'text' && { 'first token': firstShownAt - (server?.firstDeltaAt ?? start) }),
  };
}

window.bench = { prepare, run };
