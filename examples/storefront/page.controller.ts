import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { Controller, Get, Header, Param, StreamableFile } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { found, Public } from 'breakwater/modules';

/** The compiler does not copy the page into dist, so it is read from beside the source. */
const FOLDER = new URL(import.meta.url.replace(/^(.*)\/dist\/.*$/, '$1/storefront/public/'));

const CONTENT_TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
};

const POLICY = [
  "default-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  // If the script failed to load, the form must still not put the password in a URL.
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

@Controller('storefront')
@Public()
@ApiExcludeController()
export class PageController {
  /** Only these names are served, so no path from a request ever reaches the disk. */
  private readonly files = new Map(
    readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER))]),
  );

  @Get(['', ':name'])
  @Header('content-security-policy', POLICY)
  @Header('x-content-type-options', 'nosniff')
  file(@Param('name') given?: string): StreamableFile {
    const name = given || 'index.html';
    const type = `${CONTENT_TYPES[extname(name)]}; charset=utf-8`;
    return new StreamableFile(found(this.files.get(name), 'file'), { type });
  }
}
