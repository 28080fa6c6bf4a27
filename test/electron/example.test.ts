import { readdir, readFile, rm, symlink } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { approval, resolved } from '../support/host.js';
import { diskWith, rendererOf } from './support/electron.js';
import { startDesk } from './support/example.js';

async function pausedAt(prompt) {
  const disk = await diskWith({ 'page/index.html': '', 'chosen/notes/old.txt': 'old', 'other/key.txt': 'secret' });
  const desk = startDesk(disk);
  const renderer = rendererOf(desk.handler);
  const [interrupt] = (await renderer.send(prompt)).interrupts;
  async function restart(options?) {
    await desk.quit();
    return rendererOf(startDesk(disk, options).handler);
  }
  return { disk, renderer, interrupt, restart };
}

test('a write waits for its approval through a restart, and happens once', async () => {
  const { disk, interrupt, restart } = await pausedAt('Write "hello" to new.txt');
  const renderer = await restart();
  expect((await renderer.load()).interrupts).toEqual([interrupt]);
  expect(await readdir(disk('chosen'))).toEqual(['notes']);

  expect((await renderer.resume(approval(interrupt))).text).toBe('I saved new.txt.');
  expect((await renderer.send('Read new.txt')).results).toEqual(['hello']);
  await rm(disk('chosen/new.txt'));
  await renderer.resume(approval(interrupt));
  expect((await renderer.send('Which files are there?')).results).toEqual(['notes/']);
});

test("the demo's refund is still there after a restart", async () => {
  const { renderer, interrupt, restart } = await pausedAt('Please refund order o-7');
  await renderer.resume(approval(interrupt));
  expect((await (await restart()).send('Where is o-7?')).results).toMatchObject([{ refunded: 129, refundable: 0 }]);
});

test('a denied write, or an approval that changes its path, writes nothing', async () => {
  const { disk, renderer, interrupt } = await pausedAt('Write "hello" to new.txt');
  const edited = await renderer.resume(approval(interrupt, { editedArgs: { path: 'other.txt', text: 'hello' } }));
  const denied = await renderer.resume(resolved(edited.interrupts[0], { approved: false }));
  expect(denied.results).toMatchObject([{ error: { kind: 'approval-denied' } }]);
  expect(await readdir(disk('chosen'))).toEqual(['notes']);
});

test('a write that was proposed for one folder cannot be approved into another', async () => {
  const { disk, interrupt, restart } = await pausedAt('Write "hello" to new.txt');
  const renderer = await restart({ folder: disk('other') });
  expect((await renderer.resume(approval(interrupt))).results).toEqual([]);
  expect(await readdir(disk('other'))).toEqual(['key.txt']);
});

test.each([
  ['the file becomes a link out', 'chosen/notes/key.txt', 'other/key.txt'],
  ['the file becomes a dangling link out', 'chosen/notes/key.txt', 'other/missing.txt'],
  ['its folder becomes a link out', 'chosen/notes', 'other'],
  ['the chosen folder becomes a link out', 'chosen', '.'],
])('an approved write is refused if, since it was proposed, %s', async (_change, link, target) => {
  const path = link === 'chosen' ? 'other/key.txt' : 'notes/key.txt';
  const { disk, renderer, interrupt } = await pausedAt(`Write "hello" to ${path}`);
  await rm(disk(link), { recursive: true, force: true });
  await symlink(disk(target), disk(link));
  expect((await renderer.resume(approval(interrupt))).results).toMatchObject([{ error: { kind: 'rejected' } }]);
  expect([await readdir(disk('other')), await readFile(disk('other/key.txt'), 'utf8')]).toEqual([
    ['key.txt'],
    'secret',
  ]);
});
