export default async function stopSharedMysql() {
  await Promise.all(globalThis.sharedMysqlServers.map((server) => server.stop()));
}
