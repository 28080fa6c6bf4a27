const waiting = [];
let channel;

export function nextTask() {
  channel ??= new MessageChannel();
  channel.port1.onmessage ??= () => waiting.shift()();
  channel.port2.postMessage(0);
  return new Promise((resolve) => waiting.push(resolve));
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * What a source awaits before its nth item, if anything. `pace` is `burst` (nothing), `task` (one task for each item)
 * or milliseconds between items, on an absolute clock so that a slow reader is not waited for.
 */
export function pacer(pace) {
  if (pace === 'task') return nextTask;
  if (typeof pace !== 'number') return () => undefined;
  let start;
  return (index) => {
    start ??= performance.now();
    const wait = start + index * pace - performance.now();
    return wait > 0 ? sleep(Math.ceil(wait)) : undefined;
  };
}

/** One item for each pull, or with the pace `queued` all of them before the first. */
export function streamOf(items, pace) {
  const before = pacer(pace);
  let index = 0;
  function pull(controller) {
    if (index === items.length) return controller.close();
    const enqueue = () => controller.enqueue(items[index++]);
    const waited = before(index);
    return waited ? waited.then(enqueue) : enqueue();
  }
  function start(controller) {
    if (pace === 'queued') while (index < items.length) pull(controller);
  }
  return new ReadableStream({ start, pull });
}
