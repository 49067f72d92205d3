import { once } from 'node:events';
import net from 'node:net';
import { LOOPBACK, reservePort } from '../servers/ports.js';

/** One direction of a connection. What it holds back, the end of the stream too, keeps its order. */
class Flow {
  #held = [];

  constructor(socket, isHeld) {
    this.socket = socket;
    this.isHeld = isHeld;
  }

  /** @param {Buffer | null} chunk null ends the stream. */
  send(chunk) {
    this.#held.push(chunk);
    this.flush();
  }

  flush() {
    if (this.isHeld()) return;
    for (const chunk of this.#held.splice(0)) {
      if (chunk === null) this.socket.end();
      else if (this.socket.writable) this.socket.write(chunk);
    }
  }
}

/** A client's connection through a link. */
class Connection {
  /** Its client has missed bytes, so it can never make sense of a reply again. */
  damaged = false;
  holding = false;
  /** @type {((connection: Connection) => void) | undefined} Runs before the next reply passes. */
  #onReply;

  constructor(client, port, { mode, takeTrap, bytesPerSecond }) {
    const server = net.connect({ port, host: LOOPBACK, noDelay: true });
    this.client = client;
    this.requests = new Flow(server, () => mode() === 'stalled');
    this.replies = new Flow(client, () => this.holding || ['stalled', 'holding'].includes(mode()));

    client.on('data', (chunk) => {
      this.#onReply ??= takeTrap(chunk);
      this.requests.send(chunk);
    });
    server.on('data', (chunk) => {
      this.#onReply?.(this);
      this.#onReply = undefined;
      this.damaged ||= mode() === 'dropping';
      if (!this.damaged) this.replies.send(chunk);
      if (bytesPerSecond() === Infinity) return;
      server.pause();
      setTimeout(() => server.resume(), (1000 * chunk.length) / bytesPerSecond());
    });
    // An error is followed by 'close', which passes the end on.
    client.on('error', () => {}).on('close', () => this.requests.send(null));
    server.on('error', () => {}).on('close', () => this.replies.send(null));
    this.closed = Promise.all(
      [client, server].map((socket) => new Promise((resolve) => socket.on('close', resolve))),
    );
  }

  flush() {
    this.requests.flush();
    this.replies.flush();
  }

  /** Resets the client. The server still gets what was passed on to it. */
  reset() {
    this.damaged = true;
    if (this.client.writable) this.client.resetAndDestroy();
    else this.client.destroy();
    this.requests.socket.end();
  }

  destroy() {
    this.client.destroy();
    this.requests.socket.destroy();
  }
}

/** A TCP proxy in front of one server, to break the network for one client alone. */
class Link {
  /** @type {'open' | 'cut' | 'stalled' | 'dropping' | 'holding'} */
  #mode = 'open';
  /** @type {Set<Connection>} */
  #connections = new Set();
  #traps = [];
  #bytesPerSecond = Infinity;
  #serverPort;
  #listener;
  #release;

  constructor(serverUrl, { port, release }) {
    const url = new URL(serverUrl);
    this.#serverPort = Number(url.port);
    url.port = port;
    this.url = url.href;
    this.port = port;
    this.#release = release;
    this.#listener = net.createServer({ noDelay: true }, (client) => {
      const connection = new Connection(client, this.#serverPort, {
        mode: () => this.#mode,
        takeTrap: (chunk) => this.#takeTrap(chunk),
        bytesPerSecond: () => this.#bytesPerSecond,
      });
      this.#connections.add(connection);
      void connection.closed.then(() => this.#connections.delete(connection));
      if (this.#mode === 'cut') connection.reset();
    });
  }

  async open() {
    await once(this.#listener.listen(this.port, LOOPBACK), 'listening');
    return this;
  }

  /** Sends new connections to another server and leaves the open ones, as a change of DNS does. */
  redirect({ port }) {
    this.#serverPort = port;
  }

  /** Resets every connection and refuses new ones. */
  cut() {
    for (const connection of this.#connections) connection.reset();
    this.#enter('cut');
  }

  /** Accepts connections but passes nothing either way, until healed. */
  stall() {
    this.#enter('stalled');
  }

  /** Requests reach the server, and their replies are lost. */
  dropReplies() {
    this.#enter('dropping');
  }

  /** Requests reach the server, and their replies wait until healed. */
  holdReplies() {
    this.#enter('holding');
  }

  /** Each connection gets its replies no faster than this, until healed. */
  throttle(bytesPerSecond) {
    this.#bytesPerSecond = bytesPerSecond;
  }

  /**
   * The next request that matches reaches the server; its reply is lost and its connection reset.
   * @param {string | RegExp} pattern
   * @returns {Promise<void>} Resolves when that has happened.
   */
  dropReplyTo(pattern) {
    return this.#trap(pattern, (connection) => connection.reset());
  }

  /**
   * Holds back the reply to the next request that matches, and those behind it on its connection.
   * @param {string | RegExp} pattern
   * @returns {Promise<() => void>} Resolves once a reply is held, to the function that lets it go.
   */
  holdReplyTo(pattern) {
    return this.#trap(pattern, (connection) => {
      connection.holding = true;
      return () => {
        connection.holding = false;
        connection.flush();
      };
    });
  }

  /** Ends every fault: delivers what was held, and resets the connections that lost bytes. */
  heal() {
    this.#traps = [];
    this.#bytesPerSecond = Infinity;
    for (const connection of this.#connections) connection.holding = false;
    this.#enter('open');
  }

  async stop() {
    for (const connection of this.#connections) connection.destroy();
    await new Promise((resolve) => this.#listener.close(resolve));
    this.#release?.();
    this.#release = undefined;
  }

  #enter(mode) {
    if (mode === 'cut') this.#listener.close();
    else if (this.#mode === 'cut') this.#listener.listen(this.port, LOOPBACK);
    this.#mode = mode;
    for (const connection of this.#connections) {
      if (connection.damaged && mode === 'open') connection.reset();
      connection.flush();
    }
  }

  #trap(pattern, act) {
    const matches = (text) =>
      typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0;
    return new Promise((resolve) => {
      this.#traps.push({ matches, spring: (connection) => resolve(act(connection)) });
    });
  }

  #takeTrap(chunk) {
    const index = this.#traps.findIndex(({ matches }) => matches(chunk.toString()));
    return index < 0 ? undefined : this.#traps.splice(index, 1)[0].spring;
  }
}

/**
 * A link to one server on loopback. Its `url` is the server's, with the link's port.
 * @param {{ url: string }} server
 */
export async function startLink({ url }) {
  return new Link(url, await reservePort()).open();
}
