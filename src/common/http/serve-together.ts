import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

/**
 * A hold may end once it has lasted this long and has accepted this many. Time alone would not do:
 * on a server that is short of CPU, one turn can use all of it.
 */
const ENOUGH = { milliseconds: 50, connections: 100 };

/** A resource, so that each request keeps its own context in a shop's tracer or AsyncLocalStorage. */
class HeldRequest extends AsyncResource {
  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
  ) {
    super('HeldRequest');
  }
}

/**
 * Holds the requests that a turn of the event loop reads, and serves them together at its end.
 * Reading and serving by turns would have each push the other out of the processor's caches.
 *
 * While new connections keep coming, the hold lasts for more turns, which keeps them short. Node
 * accepts one connection in each, so a wave of clients would otherwise wait for seconds in the
 * kernel's queue, where no deadline runs.
 */
export function serveTogether(server: Server, enough = ENOUGH): void {
  const [serve] = server.listeners('request') as [RequestListener];
  let held: HeldRequest[] | undefined;
  let accepted = 0;

  function hold(): HeldRequest[] {
    if (!held) setImmediate(endOfTurn, performance.now() + enough.milliseconds, 0);
    return (held ??= []);
  }

  function endOfTurn(holdUntil: number, acceptedBefore: number): void {
    const mayBeMore = accepted > acceptedBefore;
    const isEnough = accepted >= enough.connections && performance.now() >= holdUntil;
    if (mayBeMore && !isEnough) return void setImmediate(endOfTurn, holdUntil, accepted);
    accepted = 0;
    const waiting = held ?? [];
    held = undefined;
    for (const one of waiting) one.runInAsyncScope(serve, server, one.request, one.response);
  }

  server.on('connection', () => {
    accepted++;
    hold();
  });
  server.off('request', serve).on('request', (request, response) => {
    hold().push(new HeldRequest(request, response));
  });
}
