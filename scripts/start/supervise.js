// One Ctrl-C arrives twice: from the terminal, and passed on by npm.
const ECHO_MS = 1000;

/**
 * Starts the app, and runs until a signal or until one of the processes ends. The app stops before
 * its servers, since it needs them to finish its work.
 * @param {import('../servers/daemon.js').Daemon} app
 * @param {import('../servers/daemon.js').Daemon[]} servers Running already.
 * @param {() => Promise<void>} onReady
 * @returns {Promise<number>} The app's exit code.
 */
export async function supervise(app, servers, onReady) {
  const serverEnded = servers.map(async (server) => {
    await server.exited;
    throw server.failure('stopped, so Breakwater has too');
  });
  const serve = async () => {
    // A migration may take any time, and must not be killed half-way.
    await app.start({ timeout: Infinity });
    await onReady();
    await app.exited;
  };
  try {
    await Promise.race([stopRequested(), serve(), ...serverEnded]);
  } finally {
    await app.terminate();
    await Promise.all(servers.map((server) => server.terminate()));
  }
  return (await app.exited) ?? 1;
}

/** Resolves at the first signal. A later one exits at once, which kills what is still running. */
function stopRequested() {
  return new Promise((resolve) => {
    let firstAt;
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(signal, () => {
        firstAt ??= Date.now();
        if (Date.now() - firstAt > ECHO_MS) process.exit(1);
        resolve();
      });
    }
  });
}
