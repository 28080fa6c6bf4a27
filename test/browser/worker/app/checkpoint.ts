/** Tells the test's server that this point was reached, and waits for as long as the test holds it. */
export async function checkpoint(name, signal) {
  // Some tests have no such server, or have shut it down.
  await fetch(`/checkpoint?${encodeURIComponent(name)}`, { method: 'POST', signal }).catch(() => {});
  signal?.throwIfAborted();
}
