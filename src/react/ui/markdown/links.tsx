// A model writes these addresses, and text that it has read may have told it what to write.

import { type ReactElement, type ReactNode, useState, useSyncExternalStore } from 'react';
import { parseUrl, protocolOf } from '../../../runtime/shared/urls.js';
import { neverChanges } from '../../use-slice.js';
import { Button } from '../controls/buttons.js';
import { Icon } from '../controls/icon.js';
import { useOptions } from '../options.js';

interface LinkProps {
  readonly href: string;
  readonly className?: string;
  readonly children: ReactNode;
}

/** A link to the web, to an email address or to a phone number. With any other address, only its text. */
export function Link({ href, className, children }: LinkProps): ReactElement {
  if (!href || !/^(https?|mailto|tel):$/.test(protocolOf(href))) return <span className={className}>{children}</span>;
  return (
    <a className={className} href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/**
 * Loading an image can leak data through its URL, so it needs `imageOrigins` or the user's click. That holds for the
 * page's own site too, which may redirect, and which gets the user's cookies.
 */
export function Image({ src, alt }: { readonly src: string; readonly alt: string }): ReactElement {
  const { labels, imageOrigins = [] } = useOptions();
  const page = useSyncExternalStore(
    neverChanges,
    () => location.href,
    () => undefined,
  );
  const [choice, setChoice] = useState<{ readonly src: string; readonly phase: 'asked' | 'failed' }>();
  const phase = choice?.src === src ? choice.phase : undefined;
  const url = src ? parseUrl(src, page) : undefined;
  const isLocal = /^(data:image\/|blob:)/i.test(url?.href ?? '');
  const name = alt || labels.image;

  if (!url || !(isLocal || /^https?:$/.test(url.protocol))) return <span>{name}</span>;
  const isAllowed =
    isLocal || imageOrigins.some((each) => parseUrl(each === '/' ? (page ?? '') : each)?.origin === url.origin);
  if (phase !== 'failed' && (isAllowed || phase === 'asked')) {
    const onError = () => setChoice({ src, phase: 'failed' });
    return <img className="agui-image" src={url.href} alt={name} referrerPolicy="no-referrer" onError={onError} />;
  }
  return (
    <span className="agui-held-image">
      <Icon name="image" />
      <span dir="auto">{name}</span>
      {phase === 'failed' ? (
        <span className="agui-muted">{labels.imageFailed}</span>
      ) : (
        <Button title={url.href} onClick={() => setChoice({ src, phase: 'asked' })}>
          {labels.loadImage(url.host)}
        </Button>
      )}
    </span>
  );
}
