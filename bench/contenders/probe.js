// Loaded into each measured process, which then reports what it uses when sent SIGUSR2.
import { readFileSync, writeFileSync } from 'node:fs';

/** On Linux, `maxRSS` starts at the size of the process that started this one. */
function peakKibibytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

process.on('SIGUSR2', () => {
  const { user, system } = process.cpuUsage();
  const usage = {
    cpuMicroseconds: user + system,
    megabytes: process.memoryUsage.rss() / 1e6,
    peakMegabytes: (peakKibibytes() * 1024) / 1e6,
  };
  writeFileSync('usage.json', JSON.stringify({ ...usage, at: Date.now() }));
});
