// Loaded into each measured process, which then reports what it uses when sent SIGUSR2.
import { writeFileSync } from 'node:fs';

process.on('SIGUSR2', () => {
  const { user, system } = process.cpuUsage();
  const usage = { cpuMicroseconds: user + system, megabytes: process.memoryUsage.rss() / 1e6 };
  writeFileSync('usage.json', JSON.stringify({ ...usage, at: Date.now() }));
});
