/** A browser seeks in audio and video by asking for a range. Any other kind of range gets the whole, as HTTP allows. */
export async function rangeOf(whole: Response, request: Request): Promise<Response> {
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.get('range') ?? '') ?? [];
  if (!first) return whole;
  const file = await whole.blob();
  const part = file.slice(Number(first), last ? Number(last) + 1 : file.size);
  if (part.size === 0) return new Response(file, whole);
  const headers = new Headers(whole.headers);
  headers.set('content-length', `${part.size}`);
  headers.set('content-range', `bytes ${first}-${Number(first) + part.size - 1}/${file.size}`);
  return new Response(part, { status: 206, headers });
}
