import { createAgUiClient, startAgentWorker } from 'agui-local/client';
import { lendModel } from 'agui-local/on-device';

const query = new URLSearchParams(location.search);
const worker = startAgentWorker();
const thread = createAgUiClient({ url: '/agent', fetch: worker.fetch }).thread('t-1');
thread.subscribe(() => {});

/** The signal of each call that this page's model has had. */
const signals = [];
const tab = { worker, thread, signals, loads: 0, holds: query.has('holds'), finishLoad() {} };

/** Says the page's name. While the tab `holds`, it never gets further than that. */
const model = {
  specificationVersion: 'v4',
  async doStream({ abortSignal }) {
    signals.push(abortSignal);
    const stream = new ReadableStream({
      start(out) {
        out.enqueue({ type: 'text-delta', id: '0', delta: query.get('name') });
        if (tab.holds) return abortSignal.addEventListener('abort', () => out.close());
        out.enqueue({ type: 'text-delta', id: '0', delta: ' answers.' });
        out.enqueue({ type: 'finish', finishReason: { unified: 'stop', raw: 'stop' } });
        out.close();
      },
    });
    return { stream };
  },
};

const lent = lendModel('local', async ({ onProgress }) => {
  tab.loads++;
  onProgress(0.5);
  if (query.has('slow')) await new Promise((finishLoad) => Object.assign(tab, { finishLoad }));
  return model;
});
if (query.has('eager')) void lent.load();
Object.assign(window, { tab, lent });
