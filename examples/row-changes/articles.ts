import {
  Controller,
  Get,
  Injectable,
  NotFoundException,
  Param,
  ParseIntPipe,
} from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { CachedRead, defineCache } from 'breakwater';
import { Column, Entity, PrimaryColumn, Repository } from 'typeorm';

/** Another program owns this table, and writes to it. */
@Entity('articles')
export class Article {
  @PrimaryColumn('int')
  id!: number;

  @Column('varchar')
  title!: string;
}

const titles = defineCache<number, string>({
  name: 'article-title',
  dependsOn: { 'articles.id': (_title, id) => id },
  ttl: '1h',
});

@Injectable()
export class ArticlesService {
  constructor(@InjectRepository(Article) private readonly articles: Repository<Article>) {}

  @CachedRead(titles)
  async findTitle(id: number): Promise<string | null> {
    return (await this.articles.findOneBy({ id }))?.title ?? null;
  }
}

@Controller('articles')
export class ArticlesController {
  constructor(private readonly articles: ArticlesService) {}

  @Get(':id')
  async find(@Param('id', ParseIntPipe) id: number): Promise<Article> {
    const title = await this.articles.findTitle(id);
    if (title === null) throw new NotFoundException();
    return { id, title };
  }
}
