import { type ChangeEvent, type ReactElement, useState } from 'react';
import type { Endpoint } from '../database.js';
import { Dialog } from './dialog.js';

interface SettingsDialogProps {
  readonly endpoint: Endpoint | undefined;
  onSave(endpoint: Endpoint | undefined): Promise<unknown>;
  onClose(): void;
}

export function SettingsDialog({ endpoint, onSave, onClose }: SettingsDialogProps): ReactElement {
  const [isScripted, setScripted] = useState(!endpoint);
  const [draft, setDraft] = useState(endpoint ?? { baseURL: '', model: '', apiKey: '' });
  const field = (name: keyof Endpoint) => ({
    value: draft[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setDraft({ ...draft, [name]: target.value.trim() }),
    autoComplete: 'off',
    autoCapitalize: 'none',
    spellCheck: false,
  });

  return (
    <Dialog title="Who answers" action="Save" onSubmit={() => onSave(isScripted ? undefined : draft)} onClose={onClose}>
      <label className="option">
        <input type="radio" name="source" checked={isScripted} onChange={() => setScripted(true)} />
        The script <small>Fixed rules that call the real tools. Needs no network.</small>
      </label>
      <label className="option">
        <input type="radio" name="source" checked={!isScripted} onChange={() => setScripted(false)} />
        An OpenAI-compatible endpoint <small>A local or hosted model that can call tools.</small>
      </label>
      {!isScripted && (
        <>
          <label className="field">
            Base URL
            <input
              type="url"
              required
              pattern="https?://.+"
              title="An address that starts with http:// or https://"
              placeholder="http://localhost:11434/v1"
              {...field('baseURL')}
            />
          </label>
          <label className="field">
            Model name
            <input required {...field('model')} />
          </label>
          <label className="field">
            API key, if it needs one
            <input type="password" {...field('apiKey')} />
          </label>
          <p className="caution">
            A key typed here is stored in this browser, and any script on this page or site can read it. Use one that
            you can revoke. The endpoint must allow requests from {location.origin} (CORS).
          </p>
        </>
      )}
    </Dialog>
  );
}
