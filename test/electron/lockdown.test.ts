import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { lockDownPage } from '../../demo/electron/main/lockdown.js';

test.each([
  ['app://local/threads/7', false],
  ['app://other/', true],
  ['app://local.other/', true],
  ['https://other.test/', true],
  // Its origin is "null" to Node, as the app's own is.
  ['file:///notes.html', true],
])('a navigation or a redirect to %s is prevented: %s', (url, isPrevented) => {
  const contents = Object.assign(new EventEmitter(), { setWindowOpenHandler() {} });
  lockDownPage(contents);
  const preventDefault = vi.fn();
  for (const name of ['will-frame-navigate', 'will-redirect']) contents.emit(name, { url, preventDefault });
  expect(preventDefault).toHaveBeenCalledTimes(isPrevented ? 2 : 0);
});
