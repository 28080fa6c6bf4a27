/** Runs in the worker. */
function install() {
  self.used = { bytes: 0, logReads: 0 };
  const { prototype } = IDBObjectStore;
  const watch = (method, note) => {
    const original = prototype[method];
    prototype[method] = function (...args) {
      note(this.name, args[0]);
      return original.apply(this, args);
    };
  };
  for (const method of ['add', 'put']) {
    watch(method, (_store, value) => {
      self.used.bytes += (typeof value === 'string' ? value : JSON.stringify(value)).length;
    });
  }
  for (const method of ['get', 'getAll', 'openCursor']) {
    watch(method, (store) => {
      if (store === 'chunks') self.used.logReads++;
    });
  }
}

/** Watches IndexedDB in a tab's worker. The function that it gives says what a piece of work wrote and read. */
export async function storageMeter(tab) {
  await tab.inWorker(install);
  return async (work) => {
    await tab.inWorker(() => {
      self.used = { bytes: 0, logReads: 0 };
    });
    await work();
    return tab.inWorker(() => self.used);
  };
}
