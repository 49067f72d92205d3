/**
 * @typedef {object} Request
 * @property {string} line Such as `GET /v1/me`.
 * @property {string[]} [headers]
 * @property {object} [body]
 */

/**
 * A request as it goes over the wire.
 * @param {string} host
 * @param {Request} request
 */
export function toHttp(host, { line, headers = [], body }) {
  let head = `${line} HTTP/1.1\r\nHost: ${host}\r\n`;
  for (const header of headers) head += `${header}\r\n`;
  if (!body) return `${head}\r\n`;
  const json = JSON.stringify(body);
  return `${head}Content-Type: application/json\r\nContent-Length: ${json.length}\r\n\r\n${json}`;
}
