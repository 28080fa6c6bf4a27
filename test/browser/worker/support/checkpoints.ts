/** The server's end of the fixture app's checkpoints: a record that outlives every worker, and a way to hold one up. */
export function checkpoints() {
  const passed = [];
  const holds = new Set();
  return {
    listener(request, response) {
      const name = decodeURIComponent(request.url.split('?')[1]);
      passed.push(name);
      const hold = [...holds].find(({ pattern }) => name.match(pattern));
      if (!hold) return response.end();
      holds.delete(hold);
      const abandoned = new Promise((resolve) => response.on('close', resolve));
      hold.reach({ name, abandoned, release: () => response.end() });
    },
    count: (name) => passed.filter((other) => other === name).length,
    /** Holds the next checkpoint that matches. Resolves, once that is reached, to `{ name, abandoned, release }`. */
    hold: (pattern) => new Promise((reach) => holds.add({ pattern, reach })),
  };
}
