import { version } from 'react';
import { version as domVersion } from 'react-dom';
import { expect, test } from 'vitest';

test('the hook tests run on the React that their project names', ({ task }) => {
  const major = task.file.projectName === 'react-18' ? /^18\./ : /^19\./;
  expect(version).toMatch(major);
  expect(domVersion).toMatch(major);
});
