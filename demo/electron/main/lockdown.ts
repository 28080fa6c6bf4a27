import { APP_URL } from 'agui-local/electron';
import type { Session, WebContents } from 'electron';

/** The page stays on the app's origin, and opens nothing. */
export function lockDownPage(contents: WebContents): void {
  const stayInApp = (event: { url: string; preventDefault(): void }) => {
    if (!event.url.startsWith(APP_URL)) event.preventDefault();
  };
  contents.on('will-frame-navigate', stayInApp);
  contents.on('will-redirect', stayInApp);
  contents.on('will-attach-webview', (event) => event.preventDefault());
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
}

/** Left alone, Electron grants the camera, the microphone and every other permission without asking. */
export function lockDownSession(session: Session): void {
  session.setPermissionCheckHandler(() => false);
  session.setPermissionRequestHandler((_contents, _permission, decide) => decide(false));
}
