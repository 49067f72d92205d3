import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** For a fixture's process: `POST /name` calls that method with the body's list of arguments. */
export function serveMethods(service) {
  async function answer(request) {
    if (request.method === 'GET') return {};
    return { result: await service[request.url.slice(1)](...(await json(request))) };
  }

  createServer({ keepAliveTimeout: 0 }, (request, response) => {
    response.setHeader('content-type', 'application/json');
    answer(request).then(
      (body) => response.end(JSON.stringify(body)),
      (error) => response.writeHead(500).end(JSON.stringify({ result: `Error: ${error.message}` })),
    );
  }).listen(Number(process.env.PORT), process.env.HOST);
}
