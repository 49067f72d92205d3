import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

const LONGEST_HOLD_MS = 50;

/**
 * Node accepts one connection in each turn of the event loop, and a busy server's turns are long.
 * A wave of new clients would wait for seconds in the kernel's queue, where no deadline runs. So
 * while connections keep coming, requests are held back briefly, which keeps the turns short.
 */
export function acceptFirst(server: Server, longestHoldMs = LONGEST_HOLD_MS): void {
  const [serve] = server.listeners('request') as [RequestListener];
  let held: [IncomingMessage, ServerResponse][] | undefined;
  let hasAccepted = false;

  function endOfTurn(holdUntil: number): void {
    const mayBeMore = hasAccepted;
    hasAccepted = false;
    if (mayBeMore && performance.now() < holdUntil) return void setImmediate(endOfTurn, holdUntil);
    const waiting = held ?? [];
    held = undefined;
    for (const [request, response] of waiting) serve(request, response);
  }

  server.on('connection', () => {
    hasAccepted = true;
    if (held) return;
    held = [];
    setImmediate(endOfTurn, performance.now() + longestHoldMs);
  });
  server.off('request', serve).on('request', (request, response) => {
    if (held) held.push([request, response]);
    else serve(request, response);
  });
}
