import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { firstReply, LOOPBACK, reservePort } from '../servers/ports.js';
import { requireProgram } from '../servers/programs.js';
import { generateSecret } from '../servers/secrets.js';
import { claimPlace, Throwaway } from './throwaway.js';

/** Debian's `rabbitmq-server` on the PATH runs the system's server. This is RabbitMQ's own script. */
const DEBIAN_SCRIPT = '/usr/lib/rabbitmq/bin/rabbitmq-server';
/** Loopback, as Erlang writes it. */
const ADDRESS = `{${LOOPBACK.replaceAll('.', ',')}}`;
/** Asks epmd for its list of nodes. */
const NAMES_REQUEST = '\0\x01n';

/** Erlang would start its port mapper as a daemon that listens everywhere, and never ends. */
async function startEpmd() {
  const command = requireProgram('epmd');
  const place = await claimPlace('epmd');
  const launch = {
    name: 'epmd',
    command,
    args: ['-address', LOOPBACK, '-port', String(place.port)],
    isReady: async () => (await firstReply(place.port, NAMES_REQUEST)) !== '',
  };
  return new Throwaway(launch, place).open();
}

class Rabbitmq extends Throwaway {
  constructor(launch, place, url) {
    super(launch, place);
    /** @type {string} */
    this.url = url;
  }
}

/** A throw-away RabbitMQ, which reads and writes nothing of an installed one. */
export async function startRabbitmq() {
  const { connect } = await import('amqplib');
  const command = existsSync(DEBIAN_SCRIPT) ? DEBIAN_SCRIPT : requireProgram('rabbitmq-server');
  const epmd = await startEpmd();
  const { dir, port, vacate } = await claimPlace('rabbitmq');
  const distribution = await reservePort();
  const file = (name) => path.join(dir, name);
  const password = generateSecret();
  const settings = [
    `listeners.tcp.1 = ${LOOPBACK}:${port}`,
    'default_user = app',
    `default_pass = ${password}`,
  ];
  await writeFile(file('rabbitmq.conf'), `${settings.join('\n')}\n`);
  await writeFile(file('enabled_plugins'), '[].\n');
  // Erlang would otherwise look names up through helper processes, which may outlive it.
  await writeFile(file('inetrc'), `{lookup, [file]}.\n{host, ${ADDRESS}, ["localhost"]}.\n`);

  const url = `amqp://app:${encodeURIComponent(password)}@${LOOPBACK}:${port}`;
  const launch = {
    name: 'RabbitMQ',
    command,
    args: ['-noinput'],
    cwd: dir,
    env: {
      PATH: process.env.PATH,
      HOME: dir,
      LANG: 'C.UTF-8',
      ERL_INETRC: file('inetrc'),
      ERL_EPMD_PORT: String(epmd.port),
      // These also reach the short-lived node that RabbitMQ runs in order to start epmd.
      ERL_AFLAGS: [
        '-start_epmd false',
        `-kernel inet_dist_use_interface ${ADDRESS}`,
        `-kernel inet_dist_listen_min ${distribution.port}`,
        `-kernel inet_dist_listen_max ${distribution.port}`,
      ].join(' '),
      // With this the script replaces itself with the server, so that a signal reaches the server.
      RABBITMQ_ALLOW_INPUT: 'true',
      RABBITMQ_NODENAME: 'rabbit@localhost',
      RABBITMQ_DIST_PORT: String(distribution.port),
      RABBITMQ_CONF_ENV_FILE: file('rabbitmq-env.conf'),
      RABBITMQ_CONFIG_FILE: file('rabbitmq.conf'),
      RABBITMQ_ADVANCED_CONFIG_FILE: file('advanced.config'),
      RABBITMQ_ENABLED_PLUGINS_FILE: file('enabled_plugins'),
      RABBITMQ_MNESIA_BASE: file('data'),
      RABBITMQ_LOG_BASE: file('log'),
      RABBITMQ_LOGS: '-',
      // Idle schedulers would otherwise spin, and take a core from the other tests.
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '+sbwt none +sbwtdcpu none +sbwtdio none',
    },
    isReady: () =>
      connect(url).then(
        (connection) => connection.close().then(() => true),
        () => false,
      ),
  };
  const vacateAll = () => Promise.all([vacate(), epmd.stop()]).finally(distribution.release);
  return new Rabbitmq(launch, { dir, port, vacate: vacateAll }, url).open();
}
