import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { z } from 'zod';
import { problemSchema } from '../common/http/index.js';
import { version } from './version.js';

/** Serves `/docs` and `/openapi.json`, built on first use from the schemas that validate requests. */
export function serveOpenApi(app: INestApplication): void {
  const bearer = (description: string) => ({
    type: 'http' as const,
    scheme: 'bearer',
    description,
  });
  const outline = new DocumentBuilder()
    .setTitle('Breakwater')
    .setVersion(version)
    .addSecurity('session', bearer('A token from POST /v1/sessions'))
    .addSecurity('admin', bearer('ADMIN_TOKEN, or on the order routes ORDERS_TOKEN'))
    .addGlobalResponse({
      status: 'default',
      description: 'A problem, with a stable code',
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    })
    .build();
  const Problem = z.toJSONSchema(problemSchema, { target: 'openapi-3.0' }) as object;
  outline.components = { ...outline.components, schemas: { Problem } };

  const build = () =>
    markOptionalBodies(
      SwaggerModule.createDocument(app, outline, {
        standardSchemaConverter: (schema, { schemaType }) => ({
          schema: z.toJSONSchema(schema as z.ZodType, {
            target: 'openapi-3.0',
            io: schemaType,
            unrepresentable: 'any',
          }),
        }),
      }),
    );
  SwaggerModule.setup('docs', app, build, {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Breakwater API',
    swaggerOptions: { validatorUrl: null },
  });
}

interface Operation {
  requestBody?: {
    required: boolean;
    content: Record<string, { schema?: { required?: string[]; anyOf?: unknown[] } }>;
  };
}

/**
 * Nest documents every body as required. A body is optional here if it requires neither a field nor
 * one of several forms.
 */
function markOptionalBodies(document: OpenAPIObject): OpenAPIObject {
  const paths = Object.values(document.paths) as Record<string, Operation>[];
  for (const { requestBody } of paths.flatMap((path) => Object.values(path))) {
    if (!requestBody) continue;
    const { required, anyOf } = requestBody.content['application/json']?.schema ?? {};
    requestBody.required = Boolean(required?.length || anyOf);
  }
  return document;
}
