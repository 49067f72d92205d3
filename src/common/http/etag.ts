import { hash } from 'node:crypto';
import { Problem } from './problem.js';

/** From the content and not a version column, which a write in plain SQL would leave as it was. */
export function etagOf(json: string): string {
  return `"${hash('sha1', json, 'base64url')}"`;
}

/** Whether `If-Match` or `If-None-Match` names the tag. Proxies that compress add the `W/`. */
export function namesEtag(header: string, etag: string): boolean {
  if (header === etag || header.trim() === '*') return true;
  return header.split(',').some((tag) => `"${tag.trim().replace(/^W\/|"/g, '')}"` === etag);
}

/** Refuses with 412 if the client sent `If-Match`, and has not seen `current` as it now stands. */
export function assertMatches(ifMatch: string | undefined, current: object): void {
  if (ifMatch === undefined || namesEtag(ifMatch, etagOf(JSON.stringify(current)))) return;
  throw new Problem(412, 'precondition_failed', 'It has changed since you read it. Read it again.');
}
