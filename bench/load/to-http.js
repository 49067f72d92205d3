/** A request as it goes over the wire. */
export function toHttp(url, { line, headers = [], body }) {
  const json = body ? JSON.stringify(body) : '';
  const content = body ? ['Content-Type: application/json', `Content-Length: ${json.length}`] : [];
  const head = [`${line} HTTP/1.1`, `Host: ${new URL(url).host}`, ...headers, ...content];
  return [...head, '', json].join('\r\n');
}
