import { join, resolve } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { APP_SCHEME, APP_URL } from 'agui-local/electron';
import { app, BrowserWindow, dialog, protocol, session } from 'electron';
import { desktopDesk } from './desktop-desk.js';
import { lockDownPage, lockDownSession } from './lockdown.js';

protocol.registerSchemesAsPrivileged([APP_SCHEME]);
app.on('web-contents-created', (_event, contents) => lockDownPage(contents));
app.on('window-all-closed', () => app.quit());

// Not awaited: Electron becomes ready only once this module has finished loading.
app
  .whenReady()
  .then(start)
  .catch((error) => {
    console.error(error);
    app.exit(1);
  });

async function start(): Promise<void> {
  if (!app.requestSingleInstanceLock()) return app.quit();
  const folder = await chooseFolder();
  if (!folder) return app.quit();
  const handler = desktopDesk({
    folder,
    database: new DatabaseSync(join(app.getPath('userData'), 'desk.db')),
    pageFolder: join(import.meta.dirname, '../renderer'),
  });
  protocol.handle(APP_SCHEME.scheme, handler);
  lockDownSession(session.defaultSession);

  // A tool that is under way gets to record its result. An open approval is already stored.
  app.once('will-quit', (event) => {
    event.preventDefault();
    handler.stopAll().finally(() => app.exit());
  });

  const webPreferences = { sandbox: true, contextIsolation: true, nodeIntegration: false };
  const window = new BrowserWindow({ width: 1200, height: 800, title: `Support desk · ${folder}`, webPreferences });
  await window.loadURL(APP_URL);
}

/** The choice is made here, so the renderer has no say in what the tools can reach. */
async function chooseFolder(): Promise<string | undefined> {
  const given = app.commandLine.getSwitchValue('folder');
  if (given) return resolve(given);
  const title = 'Choose the folder that the agent may use';
  const { filePaths } = await dialog.showOpenDialog({
    title,
    message: title,
    properties: ['openDirectory', 'createDirectory'],
  });
  return filePaths[0];
}
