// Fastify alone, answering every id with one product that it holds.
import Fastify from 'fastify';
import { loadOneProduct } from './product.js';

const { DATABASE_URL, HOST, PORT } = process.env;

const body = await loadOneProduct(DATABASE_URL);

await Fastify()
  .get('/health/ready', () => 'ready')
  .get('/v1/products/:id', (_request, reply) => {
    void reply.header('content-type', 'application/json; charset=utf-8').send(body);
  })
  .listen({ host: HOST, port: Number(PORT) });
