import { createElement, type ReactElement, useState } from 'react';
import type { AttachmentPart } from '../../../client.js';
import { filenameOf } from '../../../runtime/shared/files.js';
import { useAttachment } from '../../index.js';
import { Icon } from '../controls/icon.js';
import { Image, Link } from '../markdown/links.js';
import { useLabels } from '../options.js';

/** Shows one file of a message. A picture appears at once, and any other file is fetched when the user clicks it. */
export function Attachment({ part }: { readonly part: AttachmentPart }): ReactElement {
  const labels = useLabels();
  const [isWanted, setIsWanted] = useState(false);
  const { type, source } = part;
  const name = filenameOf(part) ?? (type === 'image' ? labels.image : labels.file);

  if (source.type === 'url' && !/^(data|blob):/i.test(source.value)) {
    if (type === 'image') return <Image src={source.value} alt={name} />;
    return (
      <Link className="agui-chip" href={source.value}>
        <FileName name={name} />
      </Link>
    );
  }
  if (type === 'image' || isWanted) return <Fetched part={part} name={name} />;
  return (
    <button type="button" className="agui-chip" onClick={() => setIsWanted(true)}>
      <FileName name={name} />
    </button>
  );
}

export function Attachments({ parts }: { readonly parts: readonly AttachmentPart[] }): ReactElement | null {
  if (parts.length === 0) return null;
  return <div className="agui-files">{parts.map((part, key) => createElement(Attachment, { key, part }))}</div>;
}

function FileName({ name, isLoading }: { readonly name: string; readonly isLoading?: boolean }): ReactElement {
  return (
    <>
      <Icon name={isLoading ? 'spinner' : 'file'} />
      <bdi>{name}</bdi>
    </>
  );
}

/** The person's click asked for the file, so it is saved without a second one. */
function save(link: HTMLAnchorElement | null): void {
  link?.focus();
  link?.click();
}

function Fetched({ part, name }: { readonly part: AttachmentPart; readonly name: string }): ReactElement {
  const labels = useLabels();
  const { status, url, error } = useAttachment(part);
  const [isPlayable, setIsPlayable] = useState(true);
  const media = { className: 'agui-image', src: url, onError: () => setIsPlayable(false) };

  if (status !== 'ready') {
    return (
      <span className="agui-chip">
        <FileName name={name} isLoading={status === 'loading'} />
        {error && <span className="agui-problem">{labels.error(error)}</span>}
      </span>
    );
  }
  if (isPlayable && part.type === 'image') return <img {...media} alt={name} />;
  if (isPlayable && part.type !== 'document')
    return createElement(part.type, { ...media, controls: true, 'aria-label': name });
  return (
    <a ref={part.type === 'document' ? save : undefined} className="agui-chip" href={url} download={name}>
      <FileName name={name} />
    </a>
  );
}
