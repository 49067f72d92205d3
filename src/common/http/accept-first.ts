import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

/**
 * A hold may end once it has lasted this long and has accepted this many. Time alone would not do:
 * on a server that is short of CPU, one turn can use all of it.
 */
const ENOUGH = { milliseconds: 50, connections: 100 };

/**
 * Node accepts one connection in each turn of the event loop, and a busy server's turns are long.
 * A wave of new clients would wait for seconds in the kernel's queue, where no deadline runs. So
 * while connections keep coming, requests are held back briefly, which keeps the turns short.
 */
export function acceptFirst(server: Server, enough = ENOUGH): void {
  const [serve] = server.listeners('request') as [RequestListener];
  let held: [IncomingMessage, ServerResponse][] | undefined;
  let accepted = 0;

  function endOfTurn(holdUntil: number, acceptedBefore: number): void {
    const mayBeMore = accepted > acceptedBefore;
    const isEnough = accepted >= enough.connections && performance.now() >= holdUntil;
    if (mayBeMore && !isEnough) return void setImmediate(endOfTurn, holdUntil, accepted);
    accepted = 0;
    const waiting = held ?? [];
    held = undefined;
    for (const [request, response] of waiting) serve(request, response);
  }

  server.on('connection', () => {
    accepted++;
    if (held) return;
    held = [];
    setImmediate(endOfTurn, performance.now() + enough.milliseconds, 0);
  });
  server.off('request', serve).on('request', (request, response) => {
    if (held) held.push([request, response]);
    else serve(request, response);
  });
}
